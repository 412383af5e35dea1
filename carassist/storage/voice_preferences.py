"""The `voice_preferences` table."""

import sqlite3
from dataclasses import astuple

from carassist.domain.voice import VoicePreferences


class VoicePreferenceRepository:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get_preferences(self) -> VoicePreferences:
        row = self._connection.execute("SELECT * FROM voice_preferences").fetchone()
        return VoicePreferences(bool(row[1]), bool(row[2]), *row[3:]) if row else VoicePreferences()

    def set_preferences(self, preferences: VoicePreferences) -> VoicePreferences:
        """Store `preferences` and return the previous ones. The caller provides the transaction."""
        replaced = self.get_preferences()
        self._connection.execute("REPLACE INTO voice_preferences VALUES (1, ?, ?, ?, ?)", astuple(preferences))
        return replaced
