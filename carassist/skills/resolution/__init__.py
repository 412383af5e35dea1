"""Event and place lookup shared by the skills."""
