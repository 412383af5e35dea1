"""The widgets of the dashboard. `dashboard.tcss` selects them by class name."""
