"""What the attributes of nodes and edges mean, in every form that has them.

A node's meaning has the flags "sensitive", "outcome", "hidden" and "selected", with "pos" and "label".
An edge's has the flag "unfair", with "dir", "arrowhead" and "arrowtail".
"""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from math import isfinite
from typing import Any, NamedTuple

from pathfair.text.collector import Collector

_NODE_FLAGS = {
    "exposure": "sensitive",
    "sensitive": "sensitive",
    "outcome": "outcome",
    "latent": "hidden",
    "hidden": "hidden",
    "unobserved": "hidden",
    "selected": "selected",
}
# dagitty's short forms count only without a value: `target="_blank"` is a link in DOT.
_SHORT_FLAGS = {
    "e": "exposure",
    "source": "exposure",
    "o": "outcome",
    "target": "outcome",
    "l": "latent",
    "u": "latent",
    "s": "selected",
}
_LOOKALIKES = {
    **{keyword: keyword for keyword in [*_NODE_FLAGS, "unfair"]},
    "observed": "observed=no",
    "unmeasured": "latent",
    "treatment": "exposure",
    "protected": "sensitive",
    "response": "outcome",
    "selection": "selected",
    "bidirected": "dir=both",
    "direction": "dir",
}
_TRUTH = {
    **dict.fromkeys(["true", "yes", "1", "1.0", "t", "y"], True),
    **dict.fromkeys(["false", "no", "0", "0.0", "f", "n"], False),
}
_DIRECTIONS = ("forward", "back", "both", "none")


class Attribute(NamedTuple):
    key: str
    value: str | None
    spot: int | None = None


def node_meaning(attributes: Iterable[Attribute], collector: Collector, *, y_up: bool) -> dict[str, Any]:
    meaning: dict[str, Any] = {}
    for attribute in attributes:
        key, value = attribute.key.lower(), attribute.value
        if value is None:
            key = _SHORT_FLAGS.get(key, key)
        if key in _NODE_FLAGS:
            if (truth := _truth(attribute, collector)) is not None:
                meaning[_NODE_FLAGS[key]] = truth
        elif key == "observed":
            if (truth := _truth(attribute, collector)) is not None:
                meaning["hidden"] = not truth
        elif key == "pos":
            meaning["pos"] = _position(value or "", y_up)
        elif key == "label":
            meaning["label"] = value
        else:
            warn_if_keyword(attribute, "a node", collector)
    return meaning


def edge_meaning(attributes: Iterable[Attribute], collector: Collector) -> dict[str, Any]:
    meaning: dict[str, Any] = {}
    for attribute in attributes:
        key, value = attribute.key.lower(), (attribute.value or "").lower()
        if key == "unfair":
            meaning["unfair"] = _truth(attribute, collector)
        elif key == "bidirected":
            if _truth(attribute, collector):
                meaning["dir"] = "both"
        elif key == "dir":
            if value not in (*_DIRECTIONS, ""):
                message = f"`dir={attribute.value}` is not one of {', '.join(_DIRECTIONS)}."
                raise collector.source.error(message, attribute.spot)
            meaning["dir"] = value or None
        elif key in ("arrowhead", "arrowtail"):
            meaning[key] = value
        elif key == "style" and "invis" in value:
            collector.warn(
                "An invisible edge still counts. Remove it if it is only for layout.", attribute.spot
            )
        elif key == "fair":
            message = (
                "`[fair]` is ignored. Mark the other edges `[unfair]`, or give the question a fair pattern."
            )
            collector.warn(message, attribute.spot)
        elif attribute.value is None and not _resembled(key):
            message = f"`[{attribute.key}]` on an edge is ignored. If it is part of a name, quote the name."
            collector.warn(message, attribute.spot)
        else:
            warn_if_keyword(attribute, "an edge", collector)
    return meaning


def warn_if_keyword(attribute: Attribute, owner: str, collector: Collector) -> None:
    """Says that an attribute is ignored, if its author may have expected otherwise."""
    key = attribute.key.lower()
    keyword = _resembled(key)
    if keyword == key:
        home = "an edge, as in `a -> b" if key == "unfair" else "a node, as in `a"
        collector.warn(f"`{attribute.key}` is ignored on {owner}. It marks {home} [{key}]`.", attribute.spot)
    elif keyword:
        collector.warn(f"`{attribute.key}` is ignored on {owner}. Did you mean `{keyword}`?", attribute.spot)
    elif (attribute.value or "").lower() in _NODE_FLAGS and key not in ("label", "xlabel", "name", "id"):
        written = f"{attribute.key}={attribute.value}"
        collector.warn(
            f"`{written}` is ignored on {owner}. Did you mean `[{attribute.value}]`?", attribute.spot
        )


@lru_cache(maxsize=1024)
def _resembled(key: str) -> str | None:
    for word in re.findall(r"[^\W\d_]+", key)[:4]:
        if near := get_close_matches(word, _LOOKALIKES, n=1, cutoff=0.8):
            return _LOOKALIKES[near[0]]
    return None


def _truth(attribute: Attribute, collector: Collector) -> bool | None:
    if attribute.value is None:
        return True
    # networkx keeps the quotes of a value that it read through pydot, and Graphviz writes unset as "".
    value = attribute.value.strip('" ').lower()
    if value and value not in _TRUTH:
        message = f"`{attribute.key}` takes yes or no, not `{value}`."
        # A question left unmarked is asked for later, but a hidden node left unmarked would change a verdict.
        if _NODE_FLAGS.get(attribute.key.lower()) not in ("sensitive", "outcome"):
            raise collector.source.error(message, attribute.spot)
        collector.warn(f"{message} It is ignored.", attribute.spot)
    return _TRUTH.get(value)


def _position(value: str, y_up: bool) -> tuple[float, float] | None:
    try:
        x, y = map(float, value.strip('"!').split(",")[:2])
    except ValueError:
        return None
    return (x, 0.0 - y if y_up else y) if isfinite(x) and isfinite(y) else None
