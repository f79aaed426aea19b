"""An exception for each way in which the library can fail."""


class Error(Exception):
    """Its message is one line: the file or option, the cause and the way out."""


class OptionError(Error, ValueError):
    """An argument is out of range, or contradicts another."""


class InputError(Error, ValueError):
    """An image, data set, graph or checkpoint is not what it must be."""


class FileError(Error, OSError):
    """A read, write or download failed."""


class NoMemoryError(Error, MemoryError):
    """On the host or on the device."""


class UnsupportedError(Error):
    """This build or machine cannot do it."""


class DivergedError(Error, ArithmeticError):
    """The loss, a gradient or an answer stopped being finite."""
