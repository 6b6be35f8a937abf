"""Files that the command writes: never over an input, and whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pathfair.errors import PathfairError


def check_output(output: str, *others: str) -> None:
    """Refuses, before any long work, a file that cannot be written or that the command also uses."""
    file = Path(output).resolve()
    if output == "-":
        reason = "this output needs a file's name"
    elif any(_same(file, Path(other).resolve()) for other in others if other != "-"):
        reason = "the command already uses that file. Choose another name"
    elif file.is_dir():
        reason = "it is a folder"
    elif not file.parent.is_dir():
        reason = f"there is no folder {Path(output).parent}"
    elif not os.access(output if os.path.exists(output) else file.parent, os.W_OK):
        reason = "permission is denied"
    else:
        return
    raise PathfairError(f"Cannot write {output}: {reason}.")


@contextmanager
def atomically(output: str) -> Iterator[Path]:
    """Gives a file of the same name, which takes the place of `output` only if all goes well."""
    if os.path.exists(output) and not os.path.isfile(output):
        # A device or a pipe must not be replaced.
        yield Path(output)
        return
    file = Path(output).resolve()
    with TemporaryDirectory(dir=file.parent, prefix=".pathfair-") as folder:
        draft = Path(folder, Path(output).name)
        yield draft
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)


def _same(file: Path, other: Path) -> bool:
    return file == other or (file.exists() and other.exists() and file.samefile(other))
