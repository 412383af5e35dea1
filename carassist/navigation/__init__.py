"""Routing, the vehicle position, opening hours and turn-by-turn guidance."""
