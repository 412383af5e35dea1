-- The tables that the PDO backends of sabre/dav 1.8 use.
CREATE TABLE calendarobjects (
    id INTEGER PRIMARY KEY, calendardata BLOB, uri TEXT, calendarid INTEGER, lastmodified INTEGER, etag TEXT,
    size INTEGER, componenttype TEXT, firstoccurence INTEGER, lastoccurence INTEGER
);
CREATE TABLE calendars (
    id INTEGER PRIMARY KEY, principaluri TEXT, displayname TEXT, uri TEXT, ctag INTEGER, description TEXT,
    calendarorder INTEGER, calendarcolor TEXT, timezone TEXT, components TEXT, transparent BOOL
);
CREATE TABLE principals (id INTEGER PRIMARY KEY, uri TEXT UNIQUE, email TEXT, displayname TEXT, vcardurl TEXT);
CREATE TABLE groupmembers (id INTEGER PRIMARY KEY, principal_id INTEGER, member_id INTEGER);
