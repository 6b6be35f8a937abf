"""A page of prose and equations, laid out as Unicode, ASCII or LaTeX."""

import shutil
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pathfair.expression.notation import ASCII, LATEX, MATHJAX, UNICODE, Notation
from pathfair.expression.printing import Equation, aligned, where
from pathfair.expression.wrapping import wrap

_LATEX_PROSE_WIDTH = 80
# Longer pages are left as text in Jupyter, where typesetting them would stall the browser.
_MOST_TYPESET = 20_000


class Prose(NamedTuple):
    """Words in Unicode, whatever the notation. Empty words are a blank line."""

    words: str
    depth: int = 1


class Formula(NamedTuple):
    """An equation in the page's notation, with those that define its names."""

    name: str
    value: str
    definitions: Sequence[Equation] = ()
    depth: int = 1


Line = Prose | Formula
BLANK = Prose("", 0)


class Page(ABC):
    @abstractmethod
    def _lines(self, notation: Notation) -> Iterator[Line]: ...

    def text(self, *, ascii: bool = False, width: int | None = None) -> str:
        """The page as Unicode or plain ASCII, wrapped to `width` if that is given."""
        notation = ASCII if ascii else UNICODE
        rows = []
        for line in self._lines(notation):
            indent = 2 * line.depth
            if isinstance(line, Formula):
                rows.append(wrap(f"{' ' * indent}{line.name} = {line.value}", width, indent + 6))
                rows += where(line.definitions, width, indent + 4)
            else:
                rows.append(wrap(" " * indent + notation.prose(line.words), width, indent or 4))
        return "\n".join(rows)

    def latex(self) -> str:
        """The page for LaTeX's math mode. It needs the package amsmath."""
        return self._typeset(LATEX)

    def _repr_latex_(self) -> str | None:
        typeset = self._typeset(MATHJAX)
        return f"$${typeset}$$" if len(typeset) < _MOST_TYPESET else None

    def _typeset(self, notation: Notation) -> str:
        rows = []
        for line in self._lines(notation):
            if isinstance(line, Formula):
                rows.append(f"&{line.name} = {line.value}")
                rows += [rf"&\qquad {name} = {value}" for name, value in line.definitions]
            else:
                parts = textwrap.wrap(line.words, _LATEX_PROSE_WIDTH, break_on_hyphens=False)
                rows += [f"&{notation.prose(part)}" for part in parts]
        return aligned(rows)

    def __str__(self) -> str:
        return self.text(width=terminal_width())

    def __repr__(self) -> str:
        return str(self)


def terminal_width() -> int:
    return shutil.get_terminal_size((100, 24)).columns
