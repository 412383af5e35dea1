"""One module per command. Slow imports are inside the command functions, because --help imports every module."""
