"""Skills for route guidance and travel times."""
