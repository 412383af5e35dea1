"""Natural language generation: the template renderer and the formatters."""
