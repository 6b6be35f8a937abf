"""Stage 2: the graph, the question asked of it, and its paths."""
