-- The list file that each imported place came from. A place that two lists hold has a row for each.
CREATE TABLE place_sources (
    place INTEGER NOT NULL REFERENCES places ON DELETE CASCADE,
    source TEXT NOT NULL,           -- the file's absolute path
    PRIMARY KEY (place, source)
) WITHOUT ROWID;
