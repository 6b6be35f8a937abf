"""Patterns: chains of nodes that pick out the paths which contain them."""

import re
from collections.abc import Iterable, Sequence

from pathfair.errors import GraphError, suggest
from pathfair.graph.graph import Graph

Pattern = tuple[str, ...]
Patterns = str | Pattern | Iterable[str | Sequence[str]]

_STEP = re.compile(r"""\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|`([^`]*)`|(.*?))\s*(->|→|\Z)""", re.DOTALL)


def known_node(graph: Graph, name: object, role: str) -> str:
    if str(name) not in graph.parents:
        raise GraphError(f"The {role} `{name}` is not in the graph.{suggest(str(name), graph.nodes)}")
    return str(name)


def read_patterns(graph: Graph, patterns: Patterns | None, role: str) -> tuple[Pattern, ...] | None:
    """One pattern or a list of them, as sorted tuples of the graph's names."""
    if patterns is None:
        return None
    several = isinstance(patterns, Iterable) and not isinstance(patterns, str | tuple)
    listed = list(patterns) if several else [patterns]
    if not listed:
        raise GraphError(f"`{role}` is empty. Give at least one pattern, or leave it out.")
    return tuple(sorted({_read_pattern(graph, pattern, role) for pattern in listed}))


def _read_pattern(graph: Graph, pattern: object, role: str) -> Pattern:
    names: Sequence[object]
    if isinstance(pattern, tuple | list):
        names = pattern
        if any("->" in str(name) and str(name) not in graph.parents for name in names):
            raise GraphError(
                f"A tuple is one pattern, made of names. Give several {role} patterns in a list."
            )
    else:
        names = [pattern] if str(pattern) in graph.parents else _split(str(pattern))
    if not names or "" in names:
        raise GraphError(f"The {role} pattern {pattern!r} lacks a name. Write it as `a -> b`, or as `a`.")
    return tuple(known_node(graph, name, f"{role} pattern's node") for name in names)


def _split(text: str) -> list[str]:
    names = []
    for step in _STEP.finditer(text):
        quoted, *others, arrow = step.groups()
        names.append(re.sub(r'\\(["\\])', r"\1", quoted) if quoted else "".join(filter(None, others)))
        if not arrow:
            break
    return names


def show(path: Sequence[str]) -> str:
    return " → ".join(path)


class Matcher:
    """Follows a path node by node and tells whether it is unfair.

    A state is the longest end of the path that begins some pattern, and whether an unfair and a fair
    pattern have been seen, as in the Aho-Corasick automaton.
    """

    State = tuple[Pattern, bool, bool]

    def __init__(self, unfair: Sequence[Pattern] | None, fair: Sequence[Pattern] | None) -> None:
        self.unfair, self.fair = set(unfair or ()), set(fair or ())
        self.prefixes = {
            pattern[:length] for pattern in self.unfair | self.fair for length in range(1, len(pattern))
        }
        self.start: Matcher.State = ((), unfair is None, False)
        self.names = {name for pattern in self.unfair | self.fair for name in pattern}

    def step(self, state: State, node: str) -> State:
        recent, unfair, fair = state
        if node not in self.names:
            return (), unfair, fair
        ends = [(*recent[start:], node) for start in range(len(recent) + 1)]
        return (
            next((end for end in ends if end in self.prefixes), ()),
            unfair or not self.unfair.isdisjoint(ends),
            fair or not self.fair.isdisjoint(ends),
        )

    @staticmethod
    def is_unfair(state: State) -> bool:
        return state[1] and not state[2]
