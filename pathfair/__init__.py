"""Identify, estimate and remove causal path-specific effects."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pathfair.errors import DataError, GraphError, NotIdentifiedError, OverlapError, PathfairError
from pathfair.graph.graph import Graph
