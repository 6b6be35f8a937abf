"""Long lines, broken where a reader would break them."""

import re
from bisect import bisect_right

# A quoted name, which is never broken; a bracket; or a place to break.
_TOKEN = re.compile(r'"(?:[^"\\]|\\.){0,60}"|[(\[{]|[)\]}]|(?<=\S) +|(?<=,)(?=\S)')
# What it costs to start a line with each sign, to start it with anything else, and to break inside brackets.
_COSTS = {"+ ": 0, "− ": 0, "- ": 0, "· ": 1, "* ": 1, "/ ": 3, "| ": 3, "= ": 6, "→ ": 3, "↔ ": 3}
_PLAIN_COST, _BRACKET_COST = 2, 3


def wrap(line: str, width: int | None, indent: int = 0) -> str:
    """Each row ends at the cheapest break in its second half. The rows after the first are indented."""
    if width is None or len(line) <= width:
        return line
    breaks = _breaks(line)
    ends = [end for end, _, _ in breaks]
    rows, start, first, room = [], 0, 0, width
    while len(line) - start > room and first < len(breaks):
        last = max(bisect_right(ends, start + room), first + 1)
        middle = min(max(bisect_right(ends, start + room // 2), first), last - 1)
        best = min(reversed(range(middle, last)), key=lambda place: breaks[place][2])
        rows.append(line[start : ends[best]])
        start, first, room = breaks[best][1], best + 1, width - indent
    return ("\n" + " " * indent).join([*rows, line[start:]])


def _breaks(line: str) -> list[tuple[int, int, int]]:
    """Where a row may end, where the next would start, and the cost."""
    breaks, depth = [], 0
    for token in _TOKEN.finditer(line):
        end, start = token.span()
        if token[0].strip():
            depth += (token[0] in "([{") - (token[0] in ")]}")
        else:
            is_after_sum = line[end - 1] == "}" and line[start : start + 2] not in _COSTS
            cost = _COSTS.get(line[start : start + 2], _PLAIN_COST + _BRACKET_COST * is_after_sum)
            breaks.append((end, start, cost + _BRACKET_COST * depth))
    return breaks
