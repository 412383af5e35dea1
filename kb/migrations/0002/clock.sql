-- The value that `told_until` had before the clock was set back; NULL once the clock has reached it again.
ALTER TABLE events ADD COLUMN rewound_from INTEGER;
CREATE INDEX events_told_until ON events (told_until);
CREATE INDEX events_rewound_from ON events (rewound_from) WHERE rewound_from IS NOT NULL;

-- When a one-time announcement was made, so that one made under a clock that was ahead is made again.
ALTER TABLE said ADD COLUMN claimed_at INTEGER NOT NULL DEFAULT 0;
