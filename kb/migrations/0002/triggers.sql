-- Location reminders. A row is deleted when it is announced. No position of the car is stored.
CREATE TABLE location_reminders (
    uid TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    place_name TEXT NOT NULL,       -- as spoken in replies
    is_on_arrival INTEGER NOT NULL, -- 0 for a reminder on leaving
    radius_metres REAL NOT NULL,
    lat REAL,                       -- NULL if `category` is set
    lon REAL,
    category TEXT NOT NULL,         -- the phrase for a place type, or ''
    not_before TEXT,                -- ISO 8601 with an offset
    is_armed INTEGER NOT NULL
);
