class Error(Exception):
    """The base of the errors that Rewire reports. The message names the cause."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class ModelError(Error):
    """The model is not valid ONNX."""


class RulesError(Error):
    """Rules do not compile, or cannot be used."""


class LimitError(Error):
    """The input is past a documented limit."""


class OptionError(Error, ValueError):
    """An option names nothing."""


class CancelledError(Error):
    """The `cancel` function asked to stop."""


# By the value of rw_status.
BY_STATUS: dict[int, type[Exception]] = {
    1: MemoryError,
    2: FileError,
    3: ModelError,
    4: RulesError,
    5: LimitError,
    6: OptionError,
    7: CancelledError,
}
