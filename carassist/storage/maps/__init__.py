"""The imported map on disk: its directory, place database, street index and routing tiles."""
