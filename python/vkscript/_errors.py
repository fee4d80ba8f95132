class Error(Exception):
    """What the runtime refused or found, in its own words."""

    __module__ = "vkscript"


class ClosedError(Error):
    """The runtime was closed or has crashed, and its objects are gone. ``vkscript.open()`` starts another."""

    __module__ = "vkscript"


class MissingError(Error, AttributeError):
    """A field that an object does not have, in the form that ``hasattr`` expects."""
