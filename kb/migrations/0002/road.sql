-- The road features that every route avoids: 'tolls', 'motorways' or 'ferries'.
CREATE TABLE avoided_roads (
    feature TEXT PRIMARY KEY
) WITHOUT ROWID;
