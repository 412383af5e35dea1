"""Tasks that await an answer, and the interpretation of that answer."""
