"""Tells the text forms apart by how they open, and hands each to its reader."""

import os
import re
from collections.abc import Callable
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO

from pathfair.errors import GraphError, suggest
from pathfair.text import arrows, edge_table, gml, modelstring, tetrad
from pathfair.text.declaration import Declaration
from pathfair.text.limits import MAX_CHARACTERS, TOO_LONG
from pathfair.text.source import Source

_BLANK = r"(?:\s|(?:#|//)[^\r\n]*|/\*[\s\S]*?\*/)*+"
_WRAPPER = r"(?i)(strict\s+)?(dag|digraph)\b[^\r\n{]*+\s*+\{"
_MODEL_STRING = r'\[|"\[[^"]*\]"\s*\Z'
# DOT's `graph [a=b]` has an equals sign where GML has a value.
_GML = rf'(?i)(\w++\s++("[^"]*"|[\d.]++){_BLANK})*+graph{_BLANK}\[{_BLANK}\w++\s*+[\w"\[-]'
_TETRAD = r"(?im)^[ \t]*graph (nodes|edges):"
_FILE_NAME = r"(?i)[^\n{\[>~;]*\.(txt|dag|dagitty|dot|gv|gml|csv|tsv|modelstring)|(\.{0,2}|~)/\w[^\n>*]*"


def read_text(text: str, file: str | None = None) -> Declaration:
    """Reads any of the text forms. `file` names the text in messages."""
    source = Source(text.removeprefix("\ufeff"), file)
    if len(text) > MAX_CHARACTERS:
        raise source.error(TOO_LONG, None)
    if file is None and re.fullmatch(_FILE_NAME, text.strip()) and not re.search("<-|[→←↔#]|//", text):
        raise GraphError(f"`{text.strip()}` looks like a file's name. Read a file with `Graph.read(path)`.")
    return _reader(source)(source)


def read_file(path: str | os.PathLike[str]) -> Declaration:
    if not isinstance(path, str | os.PathLike):
        raise GraphError(
            f"`Graph.read` takes a file's path, not {type(path).__name__}. Give text to `Graph`."
        )
    file = Path(path)
    try:
        stream = file.open("rb")
    except (OSError, ValueError) as error:
        if re.search(r"->|<-|[\n{]", str(file)):
            raise GraphError("`Graph.read` takes a file's path. Give the text itself to `Graph`.") from None
        reason = getattr(error, "strerror", None) or error
        siblings = os.listdir(file.parent) if os.access(file.parent, os.R_OK) and file.parent.is_dir() else []
        near = suggest(file.name, siblings) if isinstance(error, FileNotFoundError) else ""
        raise GraphError(f"Cannot read {file}: {reason}.{near}") from None
    with stream:
        return read_stream(stream, str(file))


def read_stream(stream: BinaryIO, name: str) -> Declaration:
    decoded = TextIOWrapper(stream, encoding="utf-8-sig")
    try:
        text = decoded.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise GraphError(f"{name} is not UTF-8 text. Save it again with that encoding.") from None
    finally:
        decoded.detach()
    return read_text(text, name)


def _reader(source: Source) -> Callable[[Source], Declaration]:
    text = re.sub(rf"\A{_BLANK}", "", source.text)
    if re.match(_WRAPPER, text):
        return arrows.read
    if re.match(_MODEL_STRING, text):
        return modelstring.read
    if re.match(_GML, text):
        return gml.read
    if re.search(_TETRAD, text):
        return tetrad.read
    return edge_table.read if _is_table(text, source.file or "") else arrows.read


def _is_table(text: str, file: str) -> bool:
    first_line, *rest = text.strip().splitlines() or [""]
    if re.search(r"->|<-|--|[→←↔⟶⟵⟷~{\[]", text):
        return edge_table.is_header(first_line) and (file.endswith(".csv") or "->" not in text)
    has_cells = bool(rest) and re.search(r"[^\s,;] *+[,;\t] *+[^\s,;]", text) is not None
    return has_cells or file.lower().endswith((".csv", ".tsv"))
