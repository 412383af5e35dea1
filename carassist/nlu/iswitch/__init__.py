"""ISwitch inference: slot tagger, gated intent tracker and transition model. Does not import torch."""
