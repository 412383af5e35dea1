CREATE TABLE forecasts (
    id INTEGER PRIMARY KEY,
    lat REAL NOT NULL,
    lon REAL NOT NULL,
    fetched INTEGER NOT NULL,       -- seconds since 1970, as are all times here
    ends INTEGER NOT NULL,
    zone TEXT NOT NULL,
    hours TEXT NOT NULL,            -- JSON rows in metric units, with the columns of Hour and Day
    days TEXT NOT NULL
);
CREATE INDEX forecasts_lat ON forecasts (lat);
