"""Skills that query and edit events and reminders."""
