"""Turns a table's chunks into chunks of predictions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pathfair.cli.console import progress
from pathfair.cli.tables import Table
from pathfair.errors import DataError, listing


def scored(model: Any, table: Table, kept: list[str], *, explain: bool) -> Iterator[pd.DataFrame]:
    rows = 0
    with progress("Scoring") as show:
        for chunk in table.filled():
            inputs = table.cells.typed(chunk[list(model.inputs_)])
            try:
                scores = _scores(model, inputs, explain)
            except DataError as error:
                place = f"{table.cells.file}, rows {chunk.index[0]:,} to {chunk.index[-1]:,}"
                raise DataError(f"{place}: {error}") from None
            if clashes := [name for name in kept if name in scores]:
                raise DataError(f"The output has its own {listing(clashes)}. Rename the kept column.")
            yield pd.concat([chunk[kept], scores], axis=1)
            rows += len(chunk)
            show(f"Scored {rows:,} rows")


def _scores(model: Any, inputs: pd.DataFrame, explain: bool) -> pd.DataFrame:
    if hasattr(model, "classes_"):
        probabilities = model.predict_proba(inputs)
        scores = {
            "prediction": np.asarray(model.classes_)[probabilities.argmax(axis=1)],
            "probability": probabilities[:, list(model.classes_).index(model.positive_)],
        }
    else:
        scores = {"prediction": model.predict(inputs)}
    if explain:
        steps = model.explain(inputs)
        scores |= {name: steps[name].to_numpy() for name in steps if name not in scores}
    return pd.DataFrame(scores, index=inputs.index)
