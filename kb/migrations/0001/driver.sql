-- The undo log: one row per undoable transaction, with before and after images in `step_changes`.
CREATE TABLE steps (
    id INTEGER PRIMARY KEY,
    summary TEXT NOT NULL
);

CREATE TABLE step_changes (
    id INTEGER PRIMARY KEY,
    step INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
    kind TEXT NOT NULL,             -- 'event' or 'place'
    name TEXT NOT NULL,             -- the UID or the label
    before TEXT,
    after TEXT
);
CREATE INDEX step_changes_step ON step_changes (step);
CREATE INDEX step_changes_name ON step_changes (name);

-- Intent transition weights: positive (`taken`) and negative (`passed`, a declined offer).
CREATE TABLE transitions (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    taken REAL NOT NULL,
    passed REAL NOT NULL,
    PRIMARY KEY (source, target)
) WITHOUT ROWID;

-- Keys of one-time announcements that have been made.
CREATE TABLE said (
    key TEXT PRIMARY KEY
) WITHOUT ROWID;

-- The queue of notices for the driver.
CREATE TABLE notices (
    id INTEGER PRIMARY KEY,
    text TEXT NOT NULL
);
