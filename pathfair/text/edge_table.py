"""Reads a table with one edge in each row."""

import csv
import re
from collections.abc import Iterator
from io import StringIO
from itertools import dropwhile
from typing import NamedTuple

from pathfair.text.collector import Collector
from pathfair.text.declaration import Declaration
from pathfair.text.source import Source

_TAILS = ("from", "source", "src", "parent", "cause", "tail", "start", "origin")
_HEADS = ("to", "target", "dst", "dest", "destination", "child", "effect", "head", "end")
_HEADER = "the header `from,to`"


class _Row(NamedTuple):
    cells: list[str]
    spot: int


def is_header(line: str) -> bool:
    cells = [_role(cell) for cell in re.split(r"[,;\t]", line) if cell.strip(' "')]
    return sorted(cells) == ["head", "tail"]


def read(source: Source) -> Declaration:
    collector = Collector(source)
    rows = list(_rows(source))
    if not rows:
        return collector.declaration()
    # A title may stand above the header.
    untitled = list(dropwhile(lambda row: sum(map(bool, row.cells)) == 1, rows))
    if untitled and is_header(",".join(untitled[0].cells)):
        rows = untitled
    header = rows[0].cells
    columns = [index for index, cell in enumerate(header) if cell]
    if len(columns) != 2:
        message = f"An edge table has two columns, under {_HEADER}, but this row has {len(columns)}."
        raise source.error(message, rows[0].spot)
    roles = [_role(header[column]) for column in columns]
    if sorted(roles) == ["head", "tail"]:
        rows = [row for row in rows if row.cells != header]
        columns = columns if roles[0] == "tail" else columns[::-1]
    elif columns != [0, 1] or not any(header[column] in row.cells for row in rows[1:] for column in columns):
        message = f"This row could be a header or an edge. Make {_HEADER} the first row."
        raise source.error(message, rows[0].spot)
    # R and pandas write row numbers in a first column with no name.
    first = min(columns)
    for cells, spot in rows:
        if [index for index, cell in enumerate(cells) if cell and index >= first] != sorted(columns):
            raise source.error("Each row of an edge table names two nodes: a cause, and its effect.", spot)
        tail, head = (cells[column] for column in columns)
        collector.add_node(tail, spot)
        collector.add_node(head, spot)
        collector.add_edge(tail, head, "forward", spot)
    return collector.declaration()


def _role(cell: str) -> str:
    word = re.sub(r"[\W_]|node|variable", "", cell.lower())
    return "tail" if word in _TAILS else "head" if word in _HEADS else ""


def _rows(source: Source) -> Iterator[_Row]:
    """The rows that are not blank or comments, with their cells stripped."""
    first_delimiter = re.search(r'(?m)^(?!#)(?:"[^"\n]*"|[^,;\t\n])*+([,;\t])', source.text.lstrip())
    delimiter = first_delimiter[1] if first_delimiter else ","
    spot = 0
    for line in StringIO(source.text, newline=""):
        try:
            row = next(
                csv.reader([line.strip(" \r\n")], delimiter=delimiter, skipinitialspace=True, strict=True)
            )
        except csv.Error as error:
            raise source.error(f"This row is not valid CSV: {error}.", spot) from None
        cells = [cell.strip() for cell in row]
        if any(cells) and not re.match(r"\s*#(\s|$)", line):
            yield _Row(cells, spot)
        spot += len(line)
