"""Long lines, broken where a reader would break them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# A quoted name, which is never broken; a bracket; or a place to break.
_TOKEN = re.compile(r'"(?:[^"\\]|\\.){0,60}"|[(\[{]|[)\]}]|(?<=\S) +|(?<=,)(?=\S)')
# What it costs to start a line with each sign, to start it with anything else, and to break inside brackets.
_COSTS = {"+ ": 0, "− ": 0, "- ": 0, "· ": 1, "* ": 1, "/ ": 3, "| ": 3, "= ": 6, "→ ": 3, "↔ ": 3}
_PLAIN_COST, _BRACKET_COST = 2, 3

# A command, an escaped character, or any other character.
_LATEX_TOKEN = re.compile(r"\\[A-Za-z]+|\\?.", re.DOTALL)
# A page's text, and a \qquad, in average letters. A command that is not listed takes one.
_PAGE, _QQUAD = 64, 4
_LATEX_WIDTHS = {
    **dict.fromkeys([" ", "_", "^", r"\frac", r"\mathrm", r"\mathbf", r"\text", r"\bigl", r"\bigr"], 0),
    **dict.fromkeys(["+", "-", "=", r"\sum"], 2),
}
_LATEX_COSTS = {"+": 0, "-": 0, r"\,": 2}


class _Break(NamedTuple):
    """The columns where a row may end and the next would start."""

    end: int
    start: int
    cost: int


def wrap(line: str, width: int | None, indent: int = 0) -> str:
    """The line in rows of at most `width` columns. The rows after the first are indented."""
    if width is None or len(line) <= width:
        return line
    rows, start = [], 0
    for chosen in _choose(_breaks(line), len(line), width, indent):
        rows.append(line[start : chosen.end])
        start = chosen.start
    return ("\n" + " " * indent).join([*rows, line[start:]])


def wrap_latex(line: str, depth: int = 0) -> list[str]:
    """The rows of a formula in LaTeX, indented by `depth`. A row that goes on with a factor starts with ×."""
    breaks, length = _latex_breaks(line)
    rows, start, lead = [], 0, r"\qquad " * depth
    for chosen in _choose(list(breaks), length, _PAGE - _QQUAD * depth, _QQUAD + 2):
        rows.append(lead + line[start : breaks[chosen]].rstrip())
        start, lead = breaks[chosen], r"\qquad " * (depth + 1) + "{} "
        if line.startswith(r"\,", start):
            start, lead = start + 2, lead + r"\times"
    return [*rows, lead + line[start:]]


def _choose(breaks: Sequence[_Break], length: int, width: int, indent: int) -> Iterator[_Break]:
    """Each row ends at the cheapest break in its second half."""
    ends = [end for end, _, _ in breaks]
    start, first, room = 0, 0, width
    while length - start > room and first < len(breaks):
        last = max(bisect_right(ends, start + room), first + 1)
        middle = min(max(bisect_right(ends, start + room // 2), first), last - 1)
        best = min(reversed(range(middle, last)), key=lambda place: breaks[place].cost)
        yield breaks[best]
        start, first, room = breaks[best].start, best + 1, width - indent


def _breaks(line: str) -> list[_Break]:
    breaks, depth = [], 0
    for token in _TOKEN.finditer(line):
        end, start = token.span()
        if token[0].strip():
            depth += (token[0] in "([{") - (token[0] in ")]}")
        else:
            is_after_sum = line[end - 1] == "}" and line[start : start + 2] not in _COSTS
            cost = _COSTS.get(line[start : start + 2], _PLAIN_COST + _BRACKET_COST * is_after_sum)
            breaks.append(_Break(end, start, cost + _BRACKET_COST * depth))
    return breaks


def _latex_breaks(line: str) -> tuple[dict[_Break, int], int]:
    """Each break outside braces with its offset in the line, and a guess at the line's width in print."""
    breaks: dict[_Break, int] = {}
    column = depth = widest = 0
    opened: list[int] = []
    previous = ""
    for token in _LATEX_TOKEN.finditer(line):
        text, offset = token[0], token.start()
        if text == "{":
            opened.append(column)
        elif text == "}":
            column, beginning = max(column, widest if len(opened) == 1 else 0), opened.pop()
            if line.startswith("{", token.end()) and not opened:
                # A denominator starts under its numerator.
                widest, column = column, beginning
        else:
            if previous == " " and not opened and (text in _LATEX_COSTS or line[offset - 2] == ","):
                cost = _LATEX_COSTS.get(text, _PLAIN_COST + _BRACKET_COST) + _BRACKET_COST * depth
                breaks[_Break(column, column, cost)] = offset
            depth += (text in ("(", "[")) - (text in (")", "]"))
            column += _LATEX_WIDTHS.get(text, 1)
        previous = text
    return breaks, column
