"""What goes wrong. Each exception has the library's own message."""


class Error(Exception):
    """Any failure of prudent's, such as a file that could not be written."""


class BadInput(Error, ValueError):
    """A task, log, environment, controller file or argument must be corrected."""


class Cancelled(Error):
    """The `progress` function returned False."""


class RejectedModel(UserWarning):
    """A run's verdict is `reject`: do not close the loop with its controller."""
