"""The Adult question of Nabi and Shpitser (2018), as plain data that any tool's environment can import."""

from itertools import combinations

ORDER = ["sex", "marital-status", "education-num", "occupation", "hours-per-week", "workclass", "income"]
BASELINE = ["age", "native-country"]
INPUTS = [*BASELINE, *ORDER[:-1]]
UNFAIR = ["sex -> income", "sex -> marital-status"]
# For the total effect.
COVARIATES = ["age", "native-country", "race"]


def edges(order=ORDER):
    return [*combinations(order, 2), *((cause, node) for cause in BASELINE for node in order[1:])]
