"""Parses a filter as PyIceberg does, without the backtracking that takes it longer than icesift takes to plan.

Only AND, OR, NOT and brackets are read here. Each test between them goes to PyIceberg's own grammar.
"""

import re
from collections.abc import Callable

from pyiceberg.expressions import And, BooleanExpression, Not, Or
from pyiceberg.expressions.parser import predicate
from pyparsing import ParseBaseException

_TOKEN = re.compile(r"[ \n\r]*(?:([()]|\Z)|(?<![\w$])(AND|OR|NOT)(?![\w$]))", re.IGNORECASE)
_END = ""


def parse(text: str) -> BooleanExpression | None:
    """None where PyIceberg has to decide, as it does for every mistake."""
    reader = _Reader(text)
    try:
        return reader.either(_END)
    except (ValueError, ParseBaseException, RecursionError):
        return None


class _Reader:
    def __init__(self, text: str) -> None:
        # PyIceberg's grammar sees tabs as spaces, even in a string.
        self.text = text.expandtabs()
        self.place = 0

    def either(self, closing: str) -> BooleanExpression:
        expression = self.chain("OR", Or, lambda: self.chain("AND", And, self.term))
        if not self.take(closing):
            raise ValueError
        return expression

    def chain(
        self, word: str, join: Callable[..., BooleanExpression], part: Callable[[], BooleanExpression]
    ) -> BooleanExpression:
        parts = [part()]
        while self.take(word):
            parts.append(part())
        return join(*parts) if len(parts) > 1 else parts[0]

    def term(self) -> BooleanExpression:
        if self.take("NOT"):
            return Not(self.term())
        if self.take("("):
            return self.either(")")
        rest = self.text[self.place :]
        for found, start, end in predicate.scan_string(rest, max_matches=1):
            if not rest[:start].strip(" \n\r") and isinstance(test := found[0], BooleanExpression):
                self.place += end
                return test
        raise ValueError

    def take(self, token: str) -> bool:
        found = _TOKEN.match(self.text, self.place)
        if found is None or (found[2] or found[1]).upper() != token:
            return False
        self.place = found.end()
        return True
