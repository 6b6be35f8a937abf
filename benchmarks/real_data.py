"""Published figures, reproduced with the defaults on data that the project does not ship."""

import argparse
from pathlib import Path

import pandas as pd

import pathfair as pf
from benchmarks import adult, print_table


def known_effects(folder):
    """Each question's name, effect, data and published value."""
    berkeley, jobs = pd.read_csv(folder / "berkeley.csv"), pd.read_csv(folder / "jobs.csv")
    admission = pf.Effect(
        pf.Graph("gender -> {dept admit}; dept -> admit"),
        "gender",
        "admit",
        reference="Male",
        positive="Admitted",
    )
    direct = admission.replace(unfair="gender -> admit")
    yield "Berkeley, total", admission, berkeley, -0.1416
    yield "Berkeley, direct", direct, berkeley, 0.0710
    yield "Berkeley, direct against women", direct.replace(reference="Female"), berkeley, -0.0011
    graph = pf.Graph(
        "treat -> job_seek -> depress2; treat -> depress2; {econ_hard sex age} -> {job_seek depress2}"
    )
    yield "JOBS II, direct", pf.Effect(graph, "treat", "depress2", "treat -> depress2"), jobs, -0.0403
    yield "JOBS II, indirect", pf.Effect(graph, "treat", "depress2", "job_seek"), jobs, -0.0157
    nhefs, ends = pd.read_csv(folder / "nhefs.csv").dropna(), ("qsmk", "wt82_71")
    edges = [ends, *((name, end) for name in nhefs.columns if name not in ends for end in ends)]
    yield "NHEFS", pf.Effect(pf.Graph(edges), *ends), nhefs, 3.44


def adult_figures(folder):
    train, test = (pd.read_csv(folder / f"adult-{part}.csv") for part in ("train", "test"))
    effect = pf.Effect(pf.Graph(adult.edges()), "sex", "income", adult.UNFAIR, reference="Female")
    fair = pf.FairClassifier(effect).fit(train)
    audits = (pf.audit(effect, model, test) for model in (lambda X: fair.explain(X)["unadjusted"], fair))
    yield (
        "Effect on the test file",
        *(f"{audit.value:.4f} ± {1.96 * audit.std_error:.4f}" for audit in audits),
    )
    unadjusted = ((fair.explain(test)["unadjusted"] > 0.5) == (test["income"] == fair.positive_)).mean()
    yield "Test accuracy", f"{unadjusted:.1%}", f"{fair.score(test, test['income']):.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of the files that docs/benchmarks.md lists")
    folder = parser.parse_args().data
    rows = []
    for name, effect, data, published in known_effects(folder):
        result, *others = (pf.estimate(effect, data, random_state=seed) for seed in [None, *range(1, 20)])
        worst = max(abs(other.value - published) for other in (result, *others))
        rows.append(
            [name, *(f"{number:.4f}" for number in (published, result.value, result.std_error, worst))]
        )
    header = ["Effect", "Published", "Estimate", "Standard error", "Largest gap in 20 seeds"]
    print_table("Known effects", header, rows)
    print_table("The Adult question", ["", "Unadjusted", "Fair"], adult_figures(folder))


if __name__ == "__main__":
    main()
