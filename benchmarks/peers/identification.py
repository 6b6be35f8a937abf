"""Time one tool on total effects: `python -m benchmarks.peers.identification TOOL JOB < graphs.json`.

pathfair runs through this worker too, so every tool is timed alike. A tool is a function that does its
imports and returns `(prepare, answer)`. `prepare` puts a graph in the form that the tool's user would hold,
off the clock. `answer` builds the tool's graph and identifies; it returns None if the effect is not
identified and otherwise the printed output, which is empty if the job is only the verdict.
"""

import json
import resource
import sys
import time
from functools import partial


def as_pairs(graph):
    return graph | {key: [tuple(pair) for pair in graph[key]] for key in ("edges", "bidirected")}


def as_arrows(graph):
    arrows = [f"{a} -> {b}" for a, b in graph["edges"]] + [f"{a} <-> {b}" for a, b in graph["bidirected"]]
    return graph | {"arrows": arrows}


def pathfair(job, text=False):
    import pathfair as pf

    show = {
        "verdict": lambda result: "",
        "formula": lambda result: result.formula.latex(),
        "explanation": lambda result: str(result.explain()),
        "influence function": lambda result: str(result.influence_function),
    }[job]

    def answer(graph):
        if text:
            built = pf.Graph("\n".join(graph["arrows"]))
        else:
            built = pf.Graph(graph["edges"], bidirected=graph["bidirected"])
        result = pf.identify(pf.Effect(built, graph["sensitive"], graph["outcome"], graph.get("unfair")))
        return show(result) if result.identified else None

    return as_arrows if text else as_pairs, answer


def antecedent(job):
    """Its identification routine is named, so that it spends no time choosing one. It prints no formula."""
    import antecedent as tool

    def answer(graph):
        built = tool.Admg.from_edges(graph["nodes"], graph["edges"], graph["bidirected"])
        query = tool.AverageEffect(graph["sensitive"], graph["outcome"])
        try:
            return "" if tool.identify(graph=built, query=query, identifier="general.id") else None
        except tool.errors.EffectNotIdentified:
            return None

    return as_pairs, answer


def pyagrum(job):
    """Its ID routine, called directly: the public call first searches for back doors, which is far slower."""
    import pyagrum as tool
    from pyagrum.causal_model import _cmcpp

    tool.setNumberOfThreads(1)

    def answer(graph):
        dag = tool.DAG()
        ids = {name: dag.addNode() for name in graph["nodes"]}
        for name, node in ids.items():
            dag.setName(node, name)
        for a, b in graph["edges"]:
            dag.addArc(ids[a], ids[b])
        latents = [(f"U{i}", list(pair)) for i, pair in enumerate(graph["bidirected"])]
        model = tool.CausalModel(dag, latents, True)
        impact = tool.CausalImpact.__new__(tool.CausalImpact)
        direct = _cmcpp.new_CausalImpact(model, {graph["outcome"]}, {graph["sensitive"]}, set(), True)
        _cmcpp.CausalImpact_swiginit(impact, direct)
        return impact.toLatex() if impact.isIdentified() else None

    return as_pairs, answer


def causaleffect(job):
    import causaleffect as tool

    def answer(graph):
        formula = tool.ID({graph["outcome"]}, {graph["sensitive"]}, tool.createGraph(graph["arrows"]))
        return formula.printLatex() if formula.identifiable else None

    return as_arrows, answer


def y0(job):
    from y0.algorithm.identify import identify_outcomes
    from y0.dsl import Variable
    from y0.graph import NxMixedGraph

    def answer(graph):
        built = NxMixedGraph.from_str_edges(directed=graph["edges"], undirected=graph["bidirected"])
        formula = identify_outcomes(built, Variable(graph["sensitive"]), Variable(graph["outcome"]))
        return None if formula is None else formula.to_latex()

    return as_pairs, answer


TOOLS = {
    "pathfair": pathfair,
    "pathfair from text": partial(pathfair, text=True),
    "antecedent": antecedent,
    "pyAgrum": pyagrum,
    "causaleffect": causaleffect,
    "y0": y0,
}
# Answered first and not timed, so that lazy imports and one-off set-up count against nobody.
WARM_UP = {
    "nodes": ["A", "B", "C", "D"],
    "edges": [["A", "B"], ["B", "C"], ["C", "D"], ["A", "D"]],
    "bidirected": [["B", "D"]],
    "sensitive": "B",
    "outcome": "D",
}


def main(tool, job):
    prepare, answer = TOOLS[tool](job)
    answer(prepare(WARM_UP))
    seconds, outputs = [], []
    # Each graph is answered once, so no tool can gain from remembering an answer.
    for graph in [prepare(graph) for graph in json.load(sys.stdin)]:
        start = time.process_time()
        outputs.append(answer(graph))
        seconds.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    json.dump({"seconds": seconds, "outputs": outputs, "megabytes": peak}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
