"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pathfair.errors import PathfairError


@contextmanager
def atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Gives a file of the same name, which takes the place of `path` only if all goes well."""
    file = Path(path).resolve()
    if file.is_dir() or not (os.path.exists(path) or file.parent.is_dir()):
        raise PathfairError(f"Cannot write {path}: it must name a file in a folder that exists.")
    if os.path.exists(path) and not os.path.isfile(path):
        # A device or a pipe must not be replaced.
        yield Path(path)
        return
    with TemporaryDirectory(dir=file.parent, prefix=".pathfair-") as folder:
        draft = Path(folder, Path(path).name)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
