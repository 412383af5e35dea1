"""Training data: corpus readers, phrase templates, augmentation and sampling."""
