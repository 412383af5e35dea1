"""Speech synthesis and playback."""
