"""A simulated driver that generates labelled dialogues with the real engine."""
