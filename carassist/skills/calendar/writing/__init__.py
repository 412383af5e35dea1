"""The skills that add, change and cancel calendar items."""
