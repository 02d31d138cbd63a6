"""What sweeps and fits share: a folder in which an interrupted study goes on."""

import hashlib
import os
import shutil
import weakref
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, TypeVar

from tecido import _core
from tecido._case import CaseBuilder, CaseSource
from tecido._run import ARRAY_FOLDER, array_folder_in, folder_for
from tecido._worker import Worker

T = TypeVar("T")


def run_study(
    case: CaseSource,
    changes: Mapping[str, Any],
    out: str | os.PathLike[str] | None,
    work: Callable[[_core.Job, _core.Case, Path], None],
    read: Callable[[Path, bool], T],
) -> tuple[T, Callable[[str], str]]:
    """Gives the result, and what puts its messages in the user's terms.

    `read` takes the folder, and whether that is kept. If not, the folder lasts as long as the result.
    """
    with ExitStack() as unless_done, ExitStack() as stack:
        if out is None:
            folder = Path(mkdtemp(prefix="tecido-"))
            unless_done.callback(_remove, folder, os.getpid())
        else:
            folder = stack.enter_context(folder_for(out))
        arrays = array_folder_in(folder, ARRAY_FOLDER + _digest_of_arrays(case, changes))
        builder = CaseBuilder(stack.enter_context(arrays))
        built = builder.build(case, changes)
        worker = Worker(builder.reword)
        stack.callback(worker.close)
        worker.call(lambda job: work(job, built, folder), keeps_state=out is not None)
        result = read(folder, out is not None)
        if out is None:
            weakref.finalize(result, _remove, folder, os.getpid())
        unless_done.pop_all()
    return result, builder.reword


def _remove(folder: Path, owner: int) -> None:
    # A forked process must leave its parent's files.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def _digest_of_arrays(case: CaseSource, changes: Mapping[str, Any]) -> str:
    """The arrays' folder is named after their content, so that a study that goes on finds the same files."""
    digest = hashlib.sha256()
    with TemporaryDirectory(prefix="tecido-") as trial:
        CaseBuilder(Path(trial)).build(case, changes)
        for file in sorted(Path(trial).iterdir()):
            digest.update(file.name.encode() + file.read_bytes())
    return digest.hexdigest()[:8]
