"""The exceptions that dualjit raises on purpose."""


class DualjitError(Exception):
    """The root of every error of ours. The message is meant for the user."""


class InputError(DualjitError, ValueError):
    """An argument, a setting or a file cannot be used. The message names the cause and the cure."""
