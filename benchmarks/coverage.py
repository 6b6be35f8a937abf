"""How often 95% intervals hold the true effect, and what survives when some nuisances are wrong."""

import argparse

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils.parallel import Parallel, delayed

import pathfair as pf
from benchmarks import print_table
from tests.truth.models import MODELS

COVERED = {
    "Direct": "smooth-1-direct-continuous",
    "Indirect": "linear-1-indirect-binary",
    "Alternating": "smooth-2-alternating-continuous",
    "Direct, rough": "rough-1-direct-continuous",
    "Front door": "front-door",
    "Napkin, binary R": "napkin-binary-r",
    "Napkin, continuous R": "napkin-continuous",
}
REGRESSIONS, CLASSIFIERS = {"regressor": DummyRegressor()}, {"classifier": DummyClassifier()}
ROBUST = [
    ("linear-2-alternating-continuous", "the regressions", REGRESSIONS),
    ("linear-2-alternating-continuous", "the classifiers", CLASSIFIERS),
    ("linear-2-alternating-continuous", "both", REGRESSIONS | CLASSIFIERS),
    (
        "napkin-continuous",
        "all but R's weight",
        REGRESSIONS | {"nuisances": {"p(S | R, W)": DummyClassifier()}},
    ),
    ("napkin-continuous", "R's weight", {"nuisances": {"ρ": DummyClassifier()}}),
    ("napkin-continuous", "all", REGRESSIONS | CLASSIFIERS),
]


def one_run(name, rows, seed, options):
    model = MODELS[name]
    result = pf.estimate(model.effect, model.sample(rows, seed), **options)
    return result.value, result.std_error, *result.interval()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--rows", type=int, default=2_000)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()

    def figures(name, rows, runs, options):
        jobs = (delayed(one_run)(name, rows, seed, options) for seed in range(runs))
        values, errors, low, high = np.array(Parallel(arguments.jobs)(jobs)).T
        truth = MODELS[name].true_effect
        numbers = [truth, values.mean() - truth, values.std(), errors.mean()]
        return [*(f"{number:.4f}" for number in numbers), f"{np.mean((low < truth) & (truth < high)):.1%}"]

    header = ["Truth", "Bias", "Spread", "Mean standard error", "Covered"]
    print_table(
        f"Coverage with defaults: {arguments.runs} runs of {arguments.rows:,} rows",
        ["Effect", *header],
        [[title, *figures(name, arguments.rows, arguments.runs, {})] for title, name in COVERED.items()],
    )
    print_table(
        "With some nuisances replaced by constants: 20 runs of 20,000 rows",
        ["Model", "Wrong", *header],
        [[name, wrong, *figures(name, 20_000, 20, options)] for name, wrong, options in ROBUST],
    )


if __name__ == "__main__":
    main()
