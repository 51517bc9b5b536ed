"""The one exception that icesift raises, and the one warning that it issues."""

import sys
import warnings


class Error(Exception):
    """A failure to open, plan or read a table.

    `kind` says what went wrong, coarsely enough for a program to act on: "invalid_filter", "invalid_argument",
    "not_found", "permission_denied", "io", "corrupt", "unsupported", "limit_exceeded", "evaluation", "cancelled"
    or "internal".
    """

    __module__ = "icesift"

    def __init__(self, message: str, kind: str = "internal") -> None:
        super().__init__(message)
        self.kind = kind


class TableWarning(UserWarning):
    """Something amiss in a table that did not stop the work, such as counts that disagree or a skipped file."""

    __module__ = "icesift"


def warn(message: str) -> None:
    """Issue a `TableWarning` at the line that called into icesift."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "icesift":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, TableWarning, stacklevel=level)


def are_warnings_errors() -> bool:
    """Whether the filter that applies to every `TableWarning` turns it into an exception."""
    general = (entry for entry in warnings.filters if issubclass(TableWarning, entry[2]) and not (entry[1] or entry[3]))
    return next((action for action, *_ in general), None) == "error"
