"""Runs a grammar over a source, and words what goes wrong."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from types import SimpleNamespace
from typing import Any

from lark import Lark, Token, UnexpectedInput, UnexpectedToken

from pathfair.errors import GraphError
from pathfair.text.limits import MAX_NESTING, TOO_DEEP
from pathfair.text.source import Source, start

_OPENING = frozenset({"OPEN", "LSQB"})
_CLOSING = frozenset({"CLOSE", "RSQB"})


@dataclass(frozen=True)
class Grammar:
    file: str
    # For each rule, what to make of its children as soon as it is parsed.
    builders: Mapping[str, Callable[[list[Any]], Any]]
    # Advice for a syntax error: the first whose pattern matches at the spot, or else the general one.
    advice: str
    hints: Sequence[tuple[str, str]] = ()

    @cached_property
    def _parser(self) -> Lark:
        rules = files("pathfair.grammars").joinpath(self.file).read_text(encoding="utf-8")
        return Lark(rules, parser="lalr", transformer=SimpleNamespace(**self.builders))

    def parse(self, source: Source) -> Any:
        parser = self._parser.parse_interactive(source.text)
        unclosed: list[Token] = []
        try:
            for token in parser.iter_parse():
                if token.type in _OPENING:
                    unclosed.append(token)
                    if len(unclosed) > MAX_NESTING:
                        raise source.error(TOO_DEEP, start(token))
                elif token.type in _CLOSING and unclosed:
                    unclosed.pop()
            return parser.feed_token(Token("$END", ""))
        except UnexpectedInput as error:
            if not (isinstance(error, UnexpectedToken) and error.token.type == "$END"):
                raise self._unexpected(source, error.pos_in_stream or 0) from None
            if unclosed:
                bracket = unclosed[-1]
                spot = start(bracket) + len(bracket) - 1
                raise source.error(f"This `{bracket[-1]}` is never closed.", spot) from None
            raise source.error(f"The text ends too soon. {self.advice}", len(source.text.rstrip())) from None

    def _unexpected(self, source: Source, spot: int) -> GraphError:
        word = re.compile(r"\w{1,30}|[-<>=~]{1,4}|.?", re.DOTALL).match(source.text, spot)
        found = word[0] if word else ""
        shown = f"`{found}`" if found.isprintable() else f"character U+{ord(found):04X}"
        fitting = (hint for pattern, hint in self.hints if re.compile(pattern).match(source.text, spot))
        return source.error(f"Unexpected {shown}. {next(fitting, self.advice)}", spot)
