"""Settings, the config file and regional defaults."""
