"""Timers, alarms and location reminders. The calendar handlers pass their requests here first."""
