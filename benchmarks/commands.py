"""Runs each subcommand as a user would, on public data, and reports its CPU time and peak memory.

    python -m benchmarks.commands FOLDER [--only WORD] [--verbose]

FOLDER holds berkeley.csv, jobs.csv, nhefs.csv, adult-train.csv, adult-test.csv, compas.csv and
census.csv.gz. The exit status is 1 if a command ends with another status than it should.
"""

import argparse
import csv
import gzip
import os
import shlex
import subprocess
import sys
import tempfile
from itertools import combinations
from pathlib import Path

from benchmarks import print_table


def complete(baseline, order):
    """Every forward edge, with the baseline pointing at all but the first."""
    edges = "".join(f"{tail} -> {head}\n" for tail, head in combinations(order.split(), 2))
    return f"{edges}{{{baseline}}} -> {{{order.split(maxsplit=1)[1]}}}\n"


ADULT = "sex marital-status education-num occupation hours-per-week workclass income"
GRAPHS = {
    "berkeley": "gender -> dept -> admit; gender -> admit",
    "jobs": "{econ_hard sex age} -> {treat job_seek depress2}; treat -> job_seek -> depress2 <- treat",
    "nhefs": "{sex race age education smokeintensity smokeyrs exercise active wt71} -> {qsmk -> wt82_71}",
    "adult": complete("age native-country", ADULT),
    "relationship": complete("age native-country", ADULT.replace("status", "status relationship")),
    "compas": complete("race age", "sex juv_fel_count priors_count c_charge_degree two_year_recid"),
    "census": complete("age race economic_region", "sex education_level occupation hours_worked salary"),
}
ADULT_QUESTION = "-s sex -y income -u 'sex -> income' -u 'sex -> marital-status' --reference Female"
BERKELEY = "berkeley.txt berkeley.csv -s gender -y admit --positive Admitted"
CENSUS = "census.txt census.csv.gz -s sex -y salary -u 'sex -> salary'"
COMMANDS = [
    f"identify adult.txt {ADULT_QUESTION}",
    "paths adult.txt -s sex -y income",
    "draw adult.txt -s sex -y income -u 'sex -> income' -o adult.svg",
    f"estimate {BERKELEY} --reference Male",
    f"estimate {BERKELEY} --reference Male -u 'gender -> admit'",
    f"estimate {BERKELEY} --reference Female -u 'gender -> admit'",
    f"decompose {BERKELEY} --reference Male",
    "estimate jobs.txt jobs.csv -s treat -y depress2 -u 'treat -> depress2'",
    "estimate jobs.txt jobs.csv -s treat -y depress2 -u job_seek",
    "estimate nhefs.txt nhefs-complete.csv -s qsmk -y wt82_71",
    f"estimate adult.txt adult-train.csv {ADULT_QUESTION}",
    f"estimate relationship.txt adult-train.csv {ADULT_QUESTION}",
    f"fit adult.txt adult-train.csv {ADULT_QUESTION} -o adult.model",
    "predict adult.model adult-test.csv -o adult-scores.csv",
    "audit adult.model adult-test.csv",
    "fit compas.txt compas-four.csv -y two_year_recid -o compas.model --report compas.html "
    "-s sex -u 'sex -> two_year_recid' --and -s race -u 'race -> two_year_recid' --reference Caucasian",
    "predict compas.model compas-four.csv -o compas-scores.csv",
    "audit compas.model compas-four.csv",
    f"estimate {CENSUS}",
    f"fit {CENSUS} -o census.model",
    "predict census.model census.csv.gz -k occupation -o census-scores.csv",
    "predict census.model census-five-times.csv -k occupation -o census-scores.csv",
]


def lay_out(data, folder):
    for file in data.glob("*.csv*"):
        (folder / file.name).symlink_to(file.resolve())
    for name, text in GRAPHS.items():
        (folder / f"{name}.txt").write_text(text)
    for source, target, is_kept in [
        ("nhefs.csv", "nhefs-complete.csv", all),
        ("compas.csv", "compas-four.csv", {"Asian", "Native American"}.isdisjoint),
    ]:
        with open(data / source, newline="") as rows, open(folder / target, "w", newline="") as kept:
            csv.writer(kept).writerows(filter(is_kept, csv.reader(rows)))
    with open(folder / "census-five-times.csv", "wb") as repeated:
        for copy in range(5):
            with gzip.open(data / "census.csv.gz") as lines:
                if copy:
                    next(lines)
                repeated.writelines(lines)


def measure(command, folder):
    """The exit status, the resources used and all that was printed."""
    process = subprocess.Popen(
        [sys.executable, "-m", "pathfair", *shlex.split(command)],
        cwd=folder,
        env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    return os.waitstatus_to_exitcode(status), usage, printed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="run only the commands that hold this word")
    parser.add_argument("--verbose", action="store_true", help="show what each command prints")
    arguments = parser.parse_args()
    rows, failures = [], 0
    with tempfile.TemporaryDirectory() as folder:
        lay_out(arguments.folder, Path(folder))
        for command in (command for command in COMMANDS if arguments.only in command):
            status, usage, printed = measure(command, folder)
            failed = status != (2 if "relationship" in command else 0)
            failures += failed
            if failed or arguments.verbose:
                print(f"$ pathfair {command}\n{printed}", flush=True)
            seconds = usage.ru_utime + usage.ru_stime
            rows.append([f"`{command}`", status, f"{seconds:.1f}", f"{usage.ru_maxrss / 1024:.0f}"])
    print_table("The command line", ["pathfair ...", "Exit status", "CPU s", "Peak MB"], rows)
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
