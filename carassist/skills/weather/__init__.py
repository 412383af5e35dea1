"""The weather skill."""
