"""SQLite persistence of the driver's data. No other package contains SQL."""
