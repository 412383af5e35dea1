"""External formats and services: CalDAV, Open-Meteo, OpenStreetMap, CSV and GPS."""
