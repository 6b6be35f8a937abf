"""What a source declares, before anything is checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

Edge = tuple[str, str]


@dataclass(frozen=True)
class Marks:
    """What a file says beyond the structure: the question, and how to draw it."""

    sensitive: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()
    unfair: tuple[Edge, ...] = ()
    selected: tuple[str, ...] = ()
    positions: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Declaration:
    nodes: Sequence[str] = ()
    edges: Sequence[Edge] = ()
    bidirected: Sequence[Edge] = ()
    hidden: Sequence[str] = ()
    marks: Marks = field(default_factory=Marks)
