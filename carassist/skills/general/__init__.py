"""Skills without a domain: clock, small talk, help, repeat, undo and out-of-scope requests."""
