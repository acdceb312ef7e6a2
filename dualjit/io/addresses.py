"""How cameras and streams are named, by the user and in our messages."""

import re


def is_stream(text: str) -> bool:
    return re.match(r"[a-zA-Z][a-zA-Z0-9+]+://", text) is not None


def is_camera(text: str) -> bool:
    return re.fullmatch(r"(/dev/video)?[0-9]{1,2}", text) is not None


def without_secrets(address: str) -> str:
    """An address without its user and password, and without the value of any `name=value`."""
    if not is_stream(address):
        return address
    scheme, rest = address.split("://", 1)
    # Not urlsplit: people type passwords with a bare @, / or # in them.
    user, _, rest = rest.rpartition("@")
    if re.search(r"[/?].*=", user):  # the @ may be inside a value, so what follows is secret too
        return f"{scheme}://***"
    return f"{scheme}://{re.sub(r'=[^&]*', '=***', rest)}"


def live_name(address: str) -> str:
    if is_camera(address):
        return f"camera{address.removeprefix('/dev/video')}"
    host_and_path = re.split(r"[?=]", without_secrets(address).split("://")[1])[0]
    return re.sub(r"\W+", "-", host_and_path).strip("-")[:60] or "stream"
