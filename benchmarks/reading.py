"""How fast graphs are read, and whether a folder of them reads as its `expected.json` says.

    python -m benchmarks.reading [FOLDER]

`expected.json` maps each file's path to its "nodes", "directed", "bidirected", "latent", "exposure"
and "outcome". The exit status is 1 if a file is misread or a target is missed.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from pathfair import Graph, GraphError

Check = tuple[str, bool]


def best_seconds(job: Callable[[], object], repeat: int = 3, timer: Callable[[], float] = time.process_time):
    return min(timeit.repeat(job, setup="gc.enable()", timer=timer, number=1, repeat=repeat))


def random_graph(nodes: int, edges: int) -> Graph:
    rng, pairs = random.Random(0), {}
    while len(pairs) < edges:
        early, late = sorted(rng.sample(range(nodes), 2))
        pairs[f"variable_{early}", f"variable_{late}"] = None
    return Graph(pairs.keys(), nodes=[f"variable_{number}" for number in range(nodes)])


def in_every_form(graph: Graph) -> dict[str, str]:
    nodes = "".join(f'node [ id "{name}" ]\n' for name in graph.nodes)
    edges = "".join(f'edge [ source "{tail}" target "{head}" ]\n' for tail, head in graph.edges)
    families = (f"[{name}|{':'.join(parents)}]".replace("|]", "]") for name, parents in graph.parents.items())
    numbered = "".join(f"{number}. {tail} --> {head}\n" for number, (tail, head) in enumerate(graph.edges, 1))
    return {
        "dagitty": graph.to_dagitty(),
        "DOT": graph.to_dot(),
        "model string": "".join(families),
        "Tetrad": f"Graph Nodes:\n{';'.join(graph.nodes)}\n\nGraph Edges:\n{numbered}",
        "GML": f"graph [ directed 1\n{nodes}{edges}]",
        "CSV": "from,to\n" + "\n".join(map(",".join, graph.edges)),
    }


def speed() -> Iterator[Check]:
    for form, text in in_every_form(random_graph(1_041, 1_397)).items():
        seconds = best_seconds(partial(Graph, text))
        yield f"1,041 nodes and 1,397 edges, as in munin, {form}: {seconds:.3f} s", seconds < 0.2
    small, large = (
        best_seconds(partial(Graph, random_graph(edges // 3, edges).to_dagitty()), repeat=2)
        for edges in (10_000, 100_000)
    )
    yield f"10,000 edges: {small:.2f} s; 100,000 edges: {large:.2f} s", large < 15 * small


def start_up() -> Iterator[Check]:
    def seconds(*arguments: str) -> float:
        run = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
        return best_seconds(
            run, repeat=5, timer=lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        )

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "graph.txt")
        file.write_text("s [exposure]; y [outcome]; x -> {s m y}; s -> m -> y; s -> y [unfair]")
        command = seconds("-c", "from pathfair.cli import main; main()", "identify", str(file))
    networkx = seconds("-c", "import networkx")
    yield f"pathfair identify: {command:.2f} s; import networkx: {networkx:.2f} s", command <= 2 * networkx


def differences(graph: Graph, expected: dict[str, list]) -> list[str]:
    found = {
        "nodes": graph.nodes,
        "directed": map(list, graph.edges),
        "bidirected": map(sorted, graph.bidirected),
        "latent": graph.hidden,
        "exposure": graph.marks.sensitive,
        "outcome": graph.marks.outcome,
    }
    expected = {**expected, "bidirected": map(sorted, expected.get("bidirected", []))}
    return [key for key, items in found.items() if sorted(items) != sorted(expected.get(key, []))]


def corpus(folder: Path) -> Iterator[Check]:
    expectations = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    right, slowest = 0, (0.0, "")
    for name, expected in expectations.items():
        try:
            wrong = differences(Graph.read(folder / name), expected)
            slowest = max(slowest, (best_seconds(partial(Graph.read, folder / name)), name))
        except GraphError as error:
            wrong = [] if "cycle" in str(error) and expected.get("acyclic") is False else [str(error)]
        right += not wrong
        if wrong:
            yield f"{name}: {', '.join(wrong)}", False
    yield f"{right} of {len(expectations)} files read as expected", right == len(expectations)
    yield f"the slowest, {slowest[1]}: {slowest[0]:.3f} s", slowest[0] < 0.2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    folder = parser.parse_args().folder
    warnings.simplefilter("ignore")
    failures = 0
    for checks in corpus(folder) if folder else (), speed(), start_up():
        for line, passed in checks:
            print("ok  " if passed else "MISS", line, flush=True)
            failures += not passed
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
