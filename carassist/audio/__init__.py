"""Audio input and output: devices, files and echo cancellation."""
