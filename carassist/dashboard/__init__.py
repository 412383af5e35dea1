"""The Textual dashboard, which renders the events of a session."""
