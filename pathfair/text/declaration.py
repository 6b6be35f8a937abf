"""What a source declares, before anything is checked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

Edge = tuple[str, str]


@dataclass(frozen=True)
class Marks:
    """What a file says beyond the structure: the question, and how to draw it.

    Positions follow dagitty: x grows to the right and y downwards, in any unit.
    """

    sensitive: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()
    unfair: tuple[Edge, ...] = ()
    selected: tuple[str, ...] = ()
    positions: Mapping[str, tuple[float, float]] = field(default_factory=dict, hash=False)
    labels: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "positions", MappingProxyType(dict(self.positions)))
        object.__setattr__(self, "labels", MappingProxyType(dict(self.labels)))

    def __reduce__(self) -> tuple[Any, ...]:
        question = self.sensitive, self.outcome, self.unfair, self.selected
        return Marks, (*question, dict(self.positions), dict(self.labels))


@dataclass(frozen=True)
class Declaration:
    """`nodes` holds every name, and no sequence repeats an item."""

    nodes: Sequence[str] = ()
    edges: Sequence[Edge] = ()
    bidirected: Sequence[Edge] = ()
    hidden: Sequence[str] = ()
    marks: Marks = field(default=Marks())
    warnings: Sequence[str] = ()
    # Adds to a message the place where a directed edge was written, if the source was text.
    locate: Callable[[str, Edge], str] | None = None
