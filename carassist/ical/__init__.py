"""iCalendar (RFC 5545) events: codec, time zones, recurrence, edits and merging.

Events are stored as iCalendar text, so properties that carassist does not use are preserved.
"""
