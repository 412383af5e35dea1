"""The Open-Meteo client and the background forecast refresh."""
