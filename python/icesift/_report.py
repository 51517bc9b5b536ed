"""What `describe` and `explain` return."""

import json
from typing import Any


class Report:
    """Findings for people, through `str()`, and for programs, through `to_dict()`."""

    def __init__(self, text: str, json_text: str, html: str | None = None) -> None:
        self._text = text
        self._json_text = json_text
        self._html = html

    def to_dict(self) -> dict[str, Any]:
        """The report as plain data."""
        data: dict[str, Any] = json.loads(self._json_text)
        return data

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str | None:
        """What a notebook shows. For `None`, it shows the text."""
        return self._html
