-- Times are Unix timestamps. Where `floating` is 1 they are local wall-clock times encoded as UTC.

-- One row per UID. `ics` is the source of truth; parts, instances, alarms and mentions are derived from it.
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    ics TEXT,                       -- NULL once cancelled here, so that an old file cannot bring it back
    origin TEXT NOT NULL,           -- 'spoken', 'file', 'server' or 'feed:' and a digest of the address
    base TEXT,                      -- the text as its origin last had it
    href TEXT,                      -- its address and version on the calendar server
    etag TEXT,
    spoken_at INTEGER,              -- the latest spoken change that its origin does not have
    told_until INTEGER NOT NULL,    -- alarms up to here need no telling
    indexed_from INTEGER,           -- where its rows in `instances` start and stop; NULL: none is left out
    indexed_to INTEGER
);
CREATE INDEX events_indexed_from ON events (indexed_from) WHERE indexed_from IS NOT NULL;
CREATE INDEX events_indexed_to ON events (indexed_to) WHERE indexed_to IS NOT NULL;

-- One row per VEVENT: a single event, a series or an overridden instance.
CREATE TABLE parts (
    id INTEGER PRIMARY KEY,
    event INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
    title TEXT NOT NULL,
    location TEXT NOT NULL,
    topic TEXT NOT NULL,
    people TEXT NOT NULL,
    rule TEXT NOT NULL,
    all_day INTEGER NOT NULL,
    reminder INTEGER NOT NULL,
    busy INTEGER NOT NULL,
    invites INTEGER NOT NULL
);
CREATE INDEX parts_event ON parts (event);

CREATE TABLE instances (
    id INTEGER PRIMARY KEY,
    part INTEGER NOT NULL REFERENCES parts ON DELETE CASCADE,
    starts INTEGER NOT NULL,
    ends INTEGER NOT NULL,
    floating INTEGER NOT NULL,
    original INTEGER,               -- the usual start of a repeating event's instance
    original_floating INTEGER NOT NULL
);
CREATE INDEX instances_part ON instances (part, ends);
CREATE INDEX instances_short ON instances (starts) WHERE ends - starts <= 86400;
CREATE INDEX instances_long ON instances (ends) WHERE ends - starts > 86400;

-- Alarms that have not been announced.
CREATE TABLE alarms (
    instance INTEGER NOT NULL REFERENCES instances ON DELETE CASCADE,
    due INTEGER NOT NULL,
    PRIMARY KEY (instance, due)
) WITHOUT ROWID;
CREATE INDEX alarms_due ON alarms (due);

-- The inverted index over titles, people and locations.
CREATE TABLE words (
    id INTEGER PRIMARY KEY,
    word TEXT NOT NULL UNIQUE
);

CREATE TABLE mentions (
    word INTEGER NOT NULL,
    repeats INTEGER NOT NULL,
    last_end INTEGER NOT NULL,
    part INTEGER NOT NULL REFERENCES parts ON DELETE CASCADE,
    PRIMARY KEY (word, repeats, last_end, part)
) WITHOUT ROWID;
CREATE INDEX mentions_part ON mentions (part);
