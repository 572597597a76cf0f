"""The errors that Oculi raises on purpose. Their messages are written for users."""


class OculiError(Exception):
    """A wrong call, or data that cannot be used as given."""


class UnreadableError(OculiError):
    """One input could not be turned into pixels. The message never quotes the file's content."""


class UngradableError(Exception):
    """The picture was read but cannot be graded. The message tells the photographer why."""
