-- The user's places. An imported map has the same tables in a separate database.

CREATE TABLE places (
    id INTEGER PRIMARY KEY,
    label TEXT UNIQUE,  -- "home", "work" or a favourite's name; NULL for the rest
    name TEXT NOT NULL,
    category TEXT NOT NULL,
    lat REAL NOT NULL,
    lon REAL NOT NULL,
    address TEXT NOT NULL,
    street TEXT NOT NULL,
    phone TEXT NOT NULL,
    hours TEXT NOT NULL,
    cuisine TEXT NOT NULL,
    brand TEXT NOT NULL,
    aliases TEXT NOT NULL,  -- other names, one a line
    also TEXT NOT NULL  -- further categories, one a line
);

-- The inverted index for category and name search. Each term's postings are in Z-order.
CREATE TABLE place_terms (
    term TEXT NOT NULL,
    cell INTEGER NOT NULL,
    place INTEGER NOT NULL,
    PRIMARY KEY (term, cell, place)
) WITHOUT ROWID;
