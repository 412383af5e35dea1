"""The exception type for user-facing errors."""


class CarAssistError(Exception):
    """An error that the user can correct. Its message is one line that names the cause."""
