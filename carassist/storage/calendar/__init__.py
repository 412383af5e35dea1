"""Calendar storage: event rows, their index, queries and imports."""
