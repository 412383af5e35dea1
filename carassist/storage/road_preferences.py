"""The road features that the driver avoids."""

import sqlite3
from collections.abc import Iterable

from carassist.domain.route import RoadFeature


class RoadPreferenceRepository:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get_avoided_roads(self) -> frozenset[RoadFeature]:
        return frozenset(RoadFeature(row[0]) for row in self._connection.execute("SELECT feature FROM avoided_roads"))

    def set_avoided_roads(self, features: Iterable[str]) -> frozenset[RoadFeature]:
        """Replace the avoided features and return the previous ones. The caller provides the transaction."""
        replaced = self.get_avoided_roads()
        self._connection.execute("DELETE FROM avoided_roads")
        self._connection.executemany("INSERT INTO avoided_roads VALUES (?)", [(feature,) for feature in features])
        return replaced
