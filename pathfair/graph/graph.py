"""The causal graph as the user declares it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pathfair.errors import GraphError
from pathfair.text.declaration import Edge, Marks


class Graph:
    """An immutable causal graph."""

    def __init__(
        self, source: Any, *, bidirected: Iterable[Any] = (), hidden: Iterable[Any] = (), nodes: Iterable[Any] = ()
    ) -> None:
        if isinstance(source, str):
            pairs = [[name.strip() for name in line.split("->")] for line in source.split(";")]
            source = [edge for chain in pairs for edge in zip(chain, chain[1:], strict=False)]
        self.edges: tuple[Edge, ...] = tuple(dict.fromkeys(map(tuple, source)))
        self.bidirected: tuple[Edge, ...] = tuple(map(tuple, bidirected))
        self.hidden: tuple[str, ...] = tuple(hidden)
        self.marks = Marks()
        self.nodes: tuple[str, ...] = tuple(
            dict.fromkeys([*nodes, *(name for edge in self.edges + self.bidirected for name in edge)])
        )
        parents: dict[str, list[str]] = {name: [] for name in self.nodes}
        children: dict[str, list[str]] = {name: [] for name in self.nodes}
        for tail, head in self.edges:
            parents[head].append(tail)
            children[tail].append(head)
        self.parents: Mapping[str, Sequence[str]] = parents
        self.children: Mapping[str, Sequence[str]] = children
        waiting = {name: len(tails) for name, tails in parents.items()}
        order = [name for name, count in waiting.items() if not count]
        for name in order:
            for child in children[name]:
                waiting[child] -= 1
                if not waiting[child]:
                    order.append(child)
        if len(order) < len(self.nodes):
            raise GraphError("The graph has a cycle.")
        self.order: Sequence[str] = order
