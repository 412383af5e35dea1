-- A whole calendar that was imported from a file. Importing it again applies its deletions.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,             -- X-WR-CALNAME, or ''
    path TEXT NOT NULL,
    version TEXT NOT NULL           -- the latest DTSTAMP or LAST-MODIFIED seen in it, or ''
);
-- On a 'spoken' event, `href` is the URL at which it must be created; NULL selects the chosen calendar.
ALTER TABLE events ADD COLUMN source INTEGER;

-- Events that an import or a sync removed, for `carassist restore`.
CREATE TABLE removed_events (
    id INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    ics TEXT NOT NULL,
    href TEXT,
    parent_uid TEXT                 -- for a linked reminder, the event with which it was removed
);
CREATE INDEX removed_events_parent ON removed_events (parent_uid) WHERE parent_uid IS NOT NULL;

-- The calendars of the CalDAV account at the last sync.
CREATE TABLE server_calendars (
    url TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    writable INTEGER NOT NULL
) WITHOUT ROWID;

-- Writes that were sent to the CalDAV server and whose outcome is unknown.
CREATE TABLE upload_attempts (
    uid TEXT PRIMARY KEY,
    href TEXT NOT NULL,
    ics TEXT                        -- NULL for a DELETE
) WITHOUT ROWID;

-- The driver's email addresses, in lower case.
CREATE TABLE own_addresses (
    address TEXT NOT NULL,
    origin TEXT NOT NULL,           -- 'setting', 'server' or 'calendar name'
    PRIMARY KEY (address, origin)
) WITHOUT ROWID;

ALTER TABLE parts ADD COLUMN organizer_name TEXT NOT NULL DEFAULT '';
ALTER TABLE parts ADD COLUMN organizer_address TEXT NOT NULL DEFAULT '';
ALTER TABLE parts ADD COLUMN attending_addresses TEXT NOT NULL DEFAULT '';
ALTER TABLE parts ADD COLUMN declined_addresses TEXT NOT NULL DEFAULT '';
ALTER TABLE parts ADD COLUMN linked_uid TEXT NOT NULL DEFAULT '';
CREATE INDEX parts_single_reminders ON parts (linked_uid) WHERE reminder AND rule = '';

-- Mark every index as expired, so that it is rebuilt from `ics` when the store is opened.
UPDATE events SET indexed_to = 0 WHERE ics IS NOT NULL;
