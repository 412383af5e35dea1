"""Data types shared by all layers: the ontology, requests, time specifications, records and events."""
