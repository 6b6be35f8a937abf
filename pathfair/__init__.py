"""Identify, estimate and remove causal path-specific effects."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pathfair.errors import DataError, GraphError, NotIdentifiedError, OverlapError, PathfairError
from pathfair.graph.effect import Effect
from pathfair.graph.graph import Graph

if TYPE_CHECKING:
    from pathfair.adjust.estimators import FairClassifier, FairRegressor
    from pathfair.adjust.files import load
    from pathfair.fit.audit import audit
    from pathfair.fit.decompose import decompose
    from pathfair.fit.estimate import estimate
    from pathfair.identification.identify import identify, path_groups
    from pathfair.show.report import report

# These load on first use, so that a verdict never waits for scikit-learn.
_HOMES = {
    "FairClassifier": "adjust.estimators",
    "FairRegressor": "adjust.estimators",
    "audit": "fit.audit",
    "decompose": "fit.decompose",
    "estimate": "fit.estimate",
    "identify": "identification.identify",
    "load": "adjust.files",
    "path_groups": "identification.identify",
    "report": "show.report",
}

__all__ = [
    "DataError",
    "Effect",
    "FairClassifier",
    "FairRegressor",
    "Graph",
    "GraphError",
    "NotIdentifiedError",
    "OverlapError",
    "PathfairError",
    "audit",
    "decompose",
    "estimate",
    "identify",
    "load",
    "path_groups",
    "report",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pathfair' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"pathfair.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
