"""Audio sources that drive the voice loop: the microphone and recordings."""
