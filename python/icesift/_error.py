"""The one exception that icesift raises."""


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
