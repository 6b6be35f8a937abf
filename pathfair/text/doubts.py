"""Text that has a reading in dagitty or DOT, but may not be what its author meant."""

from collections.abc import Container

from pathfair.text.collector import Collector


class Doubts:
    """Refused outside a wrapper. Inside one, its program's reading holds, perhaps with a warning."""

    def __init__(self, collector: Collector, *, wrapped: bool) -> None:
        self._collector = collector
        self._wrapped = wrapped
        self._lone_names: dict[str, tuple[str, int]] = {}

    def note(self, message: str, spot: int, *, likely: bool = True, lone_name: str | None = None) -> None:
        """Warns of a `likely` slip, or of one that turns out to leave `lone_name` with no edge."""
        if not self._wrapped:
            raise self._collector.source.error(message, spot)
        if lone_name is not None:
            self._lone_names.setdefault(lone_name, (message, spot))
        elif likely:
            self._collector.warn(message, spot)

    def settle(self, isolated: Container[str]) -> None:
        for name, (message, spot) in self._lone_names.items():
            if name in isolated:
                self._collector.warn(message, spot)
