"""Questions about the calendar: the agenda, one event, notes, availability and workload."""
