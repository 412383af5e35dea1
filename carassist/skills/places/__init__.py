"""Skills that find, describe and save places."""
