"""Runs every example in the README and the manual, each page in order in a folder of its own.

A `python` block must run, and print the `text` block straight after it if there is one. A `$ ` command
in a `console` block must print the lines under it, or else succeed. A command goes on past a final
backslash and through a here-document. In expected output, spacing does not count, a line `...` skips
lines, and decimal numbers may differ a little, as they do between machines.
"""

import os
import re
import subprocess
import sys
from math import isclose
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$(?:\s*^```text\n(.*?)^```$)?")
COMMAND = re.compile(r"(?m)^\$ (.*<<\s*'?(\w+)'?.*\n(?s:.*?)^\2$|(?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)")
DECIMAL = re.compile(r"([-+−]?\d[\d,]*\.\d+(?:e[-+]?\d+)?)")


def same_line(expected, printed):
    wanted, found = (DECIMAL.split(" ".join(line.split())) for line in (expected, printed))
    numbers = [[float(n.replace("−", "-").replace(",", "")) for n in line[1::2]] for line in (wanted, found)]
    return wanted[::2] == found[::2] and all(
        isclose(a, b, rel_tol=0.05, abs_tol=0.0100001) for a, b in zip(*numbers, strict=True)
    )


def matches(expected, printed):
    lines = [line for line in printed.splitlines() if line.strip()]
    reached = {0}
    for wanted in filter(str.strip, expected.splitlines()):
        if wanted.strip() == "...":
            reached = set(range(min(reached, default=len(lines) + 1), len(lines) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(lines) and same_line(wanted, lines[at])}
    return len(lines) in reached


def check(example, expected, printed):
    if not matches(expected, printed):
        pytest.fail(f"{example}\n--- should print ---\n{expected}\n--- but printed ---\n{printed}", False)


def run_page(text, name, capsys):
    namespace = {"__name__": "__main__"}
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for block in BLOCK.finditer(text):
        language, body, expected = block.groups()
        if language == "python":
            # Blank lines in front make a traceback give the page's own line numbers.
            exec(compile("\n" * text.count("\n", 0, block.start(2)) + body, name, "exec"), namespace)
            printed = capsys.readouterr().out
            if expected is not None:
                check(body, expected, printed)
        elif language == "console":
            assert body.startswith("$ "), f"A console block starts with a `$ ` command:\n{body}"
            for command, _, expected in COMMAND.findall(body):
                done = subprocess.run(
                    ["bash", "-c", command],
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    encoding="utf-8",
                )
                if expected.strip():
                    check(command, expected, done.stdout)
                if done.returncode and expected.strip() in ("", "..."):
                    pytest.fail(f"{command}\n--- exited with {done.returncode} ---\n{done.stdout}", False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run_page(page.read_text(encoding="utf-8"), str(page), capsys)


@pytest.mark.parametrize(
    "wrong",
    [
        "```python\nprint(0.5)\n```\n\n```text\n0.6\n```",
        "```python\nprint(100)\n```\n```text\n101\n```",
        "```python\nprint('a\\nb')\n```\n```text\na\n```",
        "```console\n$ echo a; echo b\nb\n...\n```",
        "```console\n$ echo a\nb\n...\n```",
        "```console\n$ true\n$ false\n```",
    ],
)
def test_a_wrong_example_fails(wrong, capsys):
    with pytest.raises(pytest.fail.Exception):
        run_page(wrong, "page", capsys)


def test_a_right_example_passes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (
        "```console\n$ cat > f <<'EOF'\nx   0.004\n\nskipped\n20.5\nEOF\n"
        "$ cat \\\n  f\nx -0.003\n...\n20.0\n```\n"
        "```python\nimport os\n```\n```python\nprint(os.listdir())\n```\n```text\n['f']\n```"
    )
    run_page(page, "page", capsys)
