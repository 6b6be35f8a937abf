import runpy
from pathlib import Path

import pytest

DEMO = Path(__file__).parent.parent / "examples" / "arrests.py"


def test_the_demo_finds_the_effect_and_removes_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    demo = runpy.run_path(str(DEMO))
    [check] = demo["review"].checks
    # A logistic regression on the same columns gives about −0.05.
    assert demo["estimate"].value == pytest.approx(-0.05, abs=0.015)
    assert abs(check.after.value) < 0.2 * abs(check.before.value)
    assert demo["review"].costs[-1].change.value < 0.01
    assert demo["review"].headline in Path(demo["REPORT"]).read_text(encoding="utf-8")
