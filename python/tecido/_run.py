"""A whole run of any physics."""

import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from tecido import _core
from tecido._case import CaseBuilder, CaseSource
from tecido._errors import InputError
from tecido._options import Device, check_device
from tecido._result import Result
from tecido._worker import Worker

ARRAY_FOLDER = "tecido-arrays-"


def run(
    case: CaseSource,
    out: str | os.PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    device: Device = "auto",
    set: Mapping[str, Any] | None = None,
    threads: int | None = None,
    parts: int | Literal["all"] = 1,
    resume: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> Result:
    """Solves a case, as the command `tecido run` does.

    Args:
        case: A TOML file, or a dict with the same keys, which may hold NumPy arrays.
        out: The output folder. Without one, no files are left behind.
        overwrite: Replaces the results in that folder.
        device: "auto" takes a GPU if one can be used.
        set: Changes keys of the case, as in {"time.end": "20 ms"}.
        threads: Of the CPU; by default all that the process may use.
        parts: Splits the run over the GPUs or the cores; "all" is one part on each GPU.
        resume: An output folder whose checkpoint the run goes on from. It may also be `out`.
        progress: Shows a bar on standard error.

    Raises:
        InputError: The case or an argument is wrong.
        RunError: Anything else went wrong.
        KeyboardInterrupt: At Ctrl-C. Tissue and species first write a checkpoint into `out`.
    """
    on_device, thread_count = check_device(device, threads)
    earlier = None if resume is None else Path(resume)
    if earlier is not None and not earlier.is_dir():
        raise InputError(f"resume: there is no folder {earlier}. Give the output folder of a run.")
    changes = dict(set or {})
    if out is None:
        changes = {"output.pictures": False} | changes

    # The folder of arrays is a new one, since earlier results must keep theirs until they are replaced.
    with folder_for(out) as folder, array_folder_in(folder, ARRAY_FOLDER + secrets.token_hex(4)) as arrays:
        builder = CaseBuilder(arrays)
        built = builder.build(case, changes)

        def reword(message: str) -> str:
            if out is None:
                message = message.replace(f"The results until then are kept in {folder}. ", "")
            return builder.reword(message)

        worker = Worker(reword)
        try:
            worker.call(
                lambda job: _core.run(
                    job,
                    built,
                    folder,
                    bool(overwrite),
                    earlier,
                    on_device,
                    thread_count,
                    str(parts),
                    bool(progress),
                ),
                keeps_state=out is not None,
            )
        finally:
            worker.close()
        return Result(folder, is_kept=out is not None)


@contextmanager
def folder_for(out: str | os.PathLike[str] | None) -> Iterator[Path]:
    if out is None:
        with TemporaryDirectory(prefix="tecido-", ignore_cleanup_errors=True) as scratch:
            yield Path(scratch)
        return
    if not os.fspath(out):
        raise InputError("out: the name is empty. Give a folder, or None for no files.")
    folder = Path(out).absolute()
    new_folders = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        yield folder
    finally:
        # They are empty if the case was refused after its arrays were written.
        with suppress(OSError):
            for each in new_folders:
                each.rmdir()


@contextmanager
def array_folder_in(folder: Path, name: str) -> Iterator[Path]:
    arrays = folder / name
    try:
        yield arrays
    finally:
        # A run that starts records its arrays among its files. One that was refused leaves none.
        if arrays.exists() and not any(own.startswith(f"{name}/") for own in _core.list_results(folder)):
            shutil.rmtree(arrays, ignore_errors=True)
