"""The one error that a user can cause."""


class InputError(Exception):
    """A file or an argument cannot be used. The message is one line that names the cause."""
