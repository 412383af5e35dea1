"""The interface between the dialogue engine and the skills."""
