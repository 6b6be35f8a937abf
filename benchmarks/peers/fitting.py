"""One fitting job for one tool, in a process of its own. Prints its seconds and figures as JSON."""

import json
import sys
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from benchmarks import adult


def codes(frame):
    """The peers need numbers. One column of codes for each is the encoding on which boosting is fastest."""
    return frame.apply(lambda column: column if column.dtype.kind in "if" else pd.factorize(column, True)[0])


def pathfair_fair(data):
    from pathfair import Effect, FairClassifier, Graph

    def job():
        effect = Effect(Graph(adult.edges()), "sex", "income", adult.UNFAIR)
        FairClassifier(effect, HistGradientBoostingClassifier(random_state=0)).fit(data, data["income"])

    return job


def fairlearn_fair(data):
    from fairlearn.reductions import DemographicParity, ExponentiatedGradient

    X, y = codes(data[adult.INPUTS]), data["income"] == ">50K"

    def job():
        learner = ExponentiatedGradient(HistGradientBoostingClassifier(random_state=0), DemographicParity())
        learner.fit(X, y.astype(int), sensitive_features=X["sex"])

    return job


def pathfair_total(data, sensitive="sex", outcome="income", covariates=adult.COVARIATES):
    from pathfair import Effect, Graph, estimate

    edges = [(sensitive, outcome), *((name, end) for name in covariates for end in (sensitive, outcome))]
    return lambda: estimate(Effect(Graph(edges), sensitive, outcome), data).value


def doubleml_total(data, sensitive="sex", outcome="income", covariates=adult.COVARIATES):
    from doubleml import DoubleMLData, DoubleMLIRM

    numbers = codes(data[[sensitive, outcome, *covariates]])
    regressor = (
        HistGradientBoostingClassifier if numbers[outcome].nunique() == 2 else HistGradientBoostingRegressor
    )

    def job():
        np.random.seed(0)
        learners = regressor(random_state=0), HistGradientBoostingClassifier(random_state=0)
        return float(
            DoubleMLIRM(DoubleMLData(numbers, outcome, sensitive), *learners, n_folds=5).fit().coef[0]
        )

    return job


def main():
    warnings.simplefilter("ignore")
    name, *paths = sys.argv[1:]
    results = []
    for path in paths:
        data, prepare = pd.read_csv(path), globals()[name]
        if "Y" in data:
            prepare = partial(prepare, sensitive="S", outcome="Y", covariates=["X"])
        job = prepare(data)
        cpu, wall = time.process_time(), time.perf_counter()
        value = job()
        results.append({"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall, "value": value})
    print(json.dumps(results))


if __name__ == "__main__":
    main()
