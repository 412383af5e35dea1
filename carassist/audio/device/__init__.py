"""Microphone and speaker access."""
