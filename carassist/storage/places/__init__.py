"""Place and city storage, with spatial and fuzzy name search."""
