"""Grammars that convert slot text to numbers, dates and times."""
