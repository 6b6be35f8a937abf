"""Sizes far above real use, beyond which a graph is refused at once."""

MAX_CHARACTERS = 20_000_000
MAX_EDGES = 1_000_000
MAX_NESTING = 100

TOO_LONG = f"The graph's text is longer than the limit of {MAX_CHARACTERS:,} characters."
TOO_MANY_EDGES = f"The graph has more than the limit of {MAX_EDGES:,} edges."
TOO_DEEP = f"Brackets are nested deeper than the limit of {MAX_NESTING} levels."
