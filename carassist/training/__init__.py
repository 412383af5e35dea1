"""Corpus readers, the simulated driver, the torch networks, training and evaluation."""
