"""Voice activity detection, speech recognition, wake word detection and speech synthesis."""
