"""Utilities that depend on no other carassist package."""
