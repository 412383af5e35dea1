-- The fields of VoicePreferences, in at most one row.
CREATE TABLE voice_preferences (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    is_quiet INTEGER NOT NULL,
    is_guidance_muted INTEGER NOT NULL,
    volume_step INTEGER NOT NULL,
    speed_step INTEGER NOT NULL
);
