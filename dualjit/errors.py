"""The exceptions that dualjit raises on purpose."""


class DualjitError(Exception):
    """The root of every error of ours. The message is meant for the user."""


class InputError(DualjitError, ValueError):
    """An argument, a setting or a file cannot be used. The message names the cause and the cure."""


def missing_extra(feature: str, extra: str) -> DualjitError:
    """The error for a feature whose optional dependencies are not installed."""
    return DualjitError(
        f'{feature} needs the extra "{extra}". In your clone of dualjit: pip install ".[{extra}]"'
    )
