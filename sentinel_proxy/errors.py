"""Every error that the package raises on purpose. Each message is written for the person who will read it."""


class SentinelError(Exception):
    """The root of the tree. The CLI prints these without a traceback."""


class SettingsError(SentinelError):
    """A setting is wrong. The message names its key and the cause."""


class StoreError(SentinelError):
    """The store cannot be read or written."""


class JudgeError(SentinelError):
    """A judge gave no usable answer."""


class WireError(SentinelError):
    """Model traffic that cannot be guarded, and so must not pass."""


class UnreadableError(WireError):
    """The bytes are not what their format promises."""


class UnspokenError(WireError):
    """The request offers tools in a format that no wire speaks."""


class LimitError(WireError):
    """A stated limit of size, nesting or count was passed."""
