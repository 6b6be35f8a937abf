"""Verdicts by listing paths and searching subsets, and each obstruction checked against its definition."""

from itertools import chain, combinations, product

import networkx as nx


def subsets(items):
    items = list(items)
    return map(set, chain.from_iterable(combinations(items, k) for k in range(len(items) + 1)))


class Projection:
    """The latent projection of a question's graph; for a `predictor`, with no hidden cause of the outcome."""

    def __init__(self, question, predictor=False):
        self.question = question
        observed = question.observed
        starts = {node: {route[0] for route in question.routes(node)} for node in observed}
        self.directed = nx.DiGraph({node: [c for c in observed if node in starts[c]] for node in observed})
        self.bidirected = nx.empty_graph(observed)
        self.bidirected.add_edges_from(
            (a, b)
            for a, b in combinations(observed, 2)
            if (starts[a] & starts[b]) - set(observed) and not (predictor and question.outcome in (a, b))
        )
        self.y_star = self.ancestors({question.outcome}, set(observed) - {question.sensitive})

    def ancestors(self, nodes, within):
        """`nodes` and all that reach them by directed paths that stay `within`."""
        parents = {parent for node in nodes for parent in self.directed.pred[node]} & within
        return nodes if parents <= nodes else self.ancestors(nodes | parents, within)

    def districts(self, within):
        return list(nx.connected_components(self.bidirected.subgraph(within)))

    def own_district(self):
        """The district of S among the ancestors of S and Y."""
        sensitive = self.question.sensitive
        relevant = self.ancestors({sensitive, self.question.outcome}, set(self.directed))
        return next(district for district in self.districts(relevant) if sensitive in district)

    def entry(self, path):
        """The first observed node after S on a path."""
        return next(node for node in path[1:] if node in self.directed)

    def has_recanting_district(self, unfair, fair):
        entries = [{self.entry(path) for path in paths} for paths in (unfair, fair)]
        return any(all(district & nodes for nodes in entries) for district in self.districts(self.y_star))

    def has_hedge(self):
        """Whether a bidirected-connected set with S in it drains into one inside Y*."""
        sensitive = {self.question.sensitive}
        candidates = (sensitive | rest for rest in subsets(self.own_district() - sensitive))
        return any(
            self.ancestors(roots, forest) == forest
            for forest in candidates
            if len(self.districts(forest)) == 1
            for roots in self.districts(forest & self.y_star)
        )


def verdict(question, predictor=False):
    """The kind of the first obstruction, or None if the effect (on a `predictor`, if so) is identified."""
    unfair, fair = question.unfair_paths, question.fair_paths
    if not unfair:
        return None
    if any(a[1] == b[1] for a, b in product(unfair, fair)):
        return "recanting witness"
    projection = Projection(question, predictor)
    if projection.has_recanting_district(unfair, fair):
        return "recanting district"
    return "hedge" if projection.has_hedge() else None


def identified_path_sets(question):
    """Every non-empty identified set of paths. None splits the paths of a first edge: that is a witness."""
    projection, paths = Projection(question), frozenset(question.paths)
    if projection.has_hedge():
        return []
    choices = subsets(question.dag.succ[question.sensitive])
    sets = {frozenset(path for path in paths if path[1] in children) for children in choices}
    return [
        chosen for chosen in sets if chosen and not projection.has_recanting_district(chosen, paths - chosen)
    ]


def nearest(question):
    """The least identified superset of the unfair paths and the greatest non-empty subset, or None."""
    sets, unfair = identified_path_sets(question), question.unfair_paths
    return (
        min((paths for paths in sets if paths >= unfair), key=len, default=None),
        max((paths for paths in sets if paths <= unfair), key=len, default=None),
    )


def finest_groups(question):
    sets = identified_path_sets(question)
    return [paths for paths in sets if not any(other < paths for other in sets)]


def check_obstruction(question, obstruction):
    """Assert that `obstruction` is what its kind says."""
    projection = Projection(question)
    if obstruction.kind == "hedge":
        _check_hedge(projection, obstruction)
        return
    unfair, fair, nodes = obstruction.unfair_path, obstruction.fair_path, set(obstruction.nodes)
    assert unfair in question.unfair_paths, f"{unfair} is not an unfair path"
    assert fair in question.fair_paths, f"{fair} is not a fair path"
    if obstruction.kind == "recanting witness":
        shared = next(i for i, (a, b) in enumerate(zip(unfair, fair, strict=False)) if a != b)
        assert shared > 1, "the paths share no first edge"
        assert nodes == {unfair[shared - 1]}, "the paths do not part at the witness"
    else:
        assert nodes in projection.districts(projection.y_star), f"{nodes} is not a district of Y*"
        assert {projection.entry(unfair), projection.entry(fair)} <= nodes, "a path enters elsewhere"


def _check_hedge(projection, hedge):
    """Shpitser and Pearl (2006), definitions 5 and 6."""
    large, small = hedge.forest, hedge.subforest
    for forest in (large, small):
        nodes, tails = set(forest.nodes), [tail for tail, _ in forest.edges]
        assert all(projection.directed.subgraph(nodes).has_edge(*edge) for edge in forest.edges)
        assert all(projection.bidirected.subgraph(nodes).has_edge(*edge) for edge in forest.bidirected)
        assert len(tails) == len(set(tails)), "a node of a forest has two children"
        assert set(forest.roots) == nodes - set(tails), "the roots are not the childless nodes"
        connections = nx.empty_graph(nodes)
        connections.add_edges_from(forest.bidirected)
        assert nx.is_connected(connections), "a forest is not one district"
    assert set(small.roots) == set(large.roots) <= projection.y_star, "the roots differ or are outside Y*"
    assert set(small.nodes) < set(large.nodes) == set(hedge.nodes)
    assert set(small.edges) <= set(large.edges), "the subforest has an edge that the forest lacks"
    assert set(map(frozenset, small.bidirected)) <= set(map(frozenset, large.bidirected))
    assert projection.question.sensitive in set(large.nodes) - set(small.nodes)
    assert hedge.unfair_path is None and hedge.fair_path is None
