"""CalDAV: the client, two-way sync and credentials."""
