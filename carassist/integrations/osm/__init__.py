"""Import of OpenStreetMap extracts."""
