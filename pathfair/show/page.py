"""A page of prose and equations, laid out as Unicode, ASCII or LaTeX."""

import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pathfair.expression.notation import ASCII, LATEX, MATHJAX, UNICODE, Notation
from pathfair.expression.printing import Equation, aligned, latex_rows, where
from pathfair.expression.wrapping import wrap

_LATEX_PROSE_WIDTH = 74
# Longer pages are left as text in Jupyter, where typesetting them would stall the browser.
_MOST_TYPESET = 20_000


class Math(str):
    """A piece of a sentence that is in the page's notation already."""


class Prose(NamedTuple):
    """Words in Unicode, whatever the notation, whole or in pieces. Empty words are a blank line."""

    words: str | Sequence[str]
    depth: int = 1

    @property
    def pieces(self) -> Sequence[str]:
        return [self.words] if isinstance(self.words, str) else self.words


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
                rows.append(wrap(" " * indent + _spell(line.pieces, notation), width, indent or 4))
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
                rows += latex_rows(f"{line.name} = {line.value}", line.definitions)
            else:
                indent = r"\qquad " * (line.depth - 1)
                rows += [indent + _spell(row, notation) for row in _fill(line.pieces)]
        return aligned(rows)

    def __str__(self) -> str:
        return self.text(width=terminal_width())

    def __repr__(self) -> str:
        return str(self)


def _spell(pieces: Sequence[str], notation: Notation) -> str:
    runs = groupby(pieces, lambda piece: isinstance(piece, Math))
    return "".join("".join(run) if is_math else notation.prose("".join(run)) for is_math, run in runs)


def _fill(pieces: Sequence[str]) -> list[list[str]]:
    """The words and symbols of a sentence, in rows that fit a page of LaTeX."""
    rows: list[list[str]] = []
    room = 0
    for piece in pieces:
        for word in [piece] if isinstance(piece, Math) else re.findall(r"[^ ]+ *| +", piece):
            size = len(re.sub(r"\\[A-Za-z]+|[{}]", "", word) if isinstance(word, Math) else word)
            if not rows or (size > room and rows[-1][-1].endswith(" ")):
                rows.append([])
                room = _LATEX_PROSE_WIDTH
            rows[-1].append(word)
            room -= size
    return rows


def terminal_width() -> int:
    return shutil.get_terminal_size((100, 24)).columns
