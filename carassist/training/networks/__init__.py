"""ISwitch in torch: two encoders, the tracker and the tagging heads."""
