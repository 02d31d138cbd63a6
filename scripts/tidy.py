#!/usr/bin/env python3
"""Runs clang-tidy on every source of a build folder.

Most of its time goes to the same templates in each file, so neighbours with the same flags are checked as
one. A batch that fails, if only because two files have a private name in common, is halved and tried again.
"""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FILES_IN_A_BATCH = 8


def list_batches(build: Path) -> list[list[Path]]:
    groups: dict[tuple[Path, tuple[str, ...]], list[Path]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        words = shlex.split(entry["command"])
        # Generated sources and nanobind's own lie under build/.
        if build.parent not in source.parents:
            groups[source.parent, tuple(words[: words.index("-o")])].append(source)
    return [
        sorted(sources)[first : first + FILES_IN_A_BATCH]
        for sources in groups.values()
        for first in range(0, len(sources), FILES_IN_A_BATCH)
    ]


def find_faults(build: Path, batch: list[Path]) -> str:
    others = [f"--extra-arg={word}" for source in batch[1:] for word in ("-include", source)]
    command = ["clang-tidy-22", "-p", str(build), "--quiet", *others, str(batch[0])]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return ""
    if len(batch) == 1:
        return f"{batch[0]}:\n{done.stdout}{done.stderr}"
    half = len(batch) // 2
    return find_faults(build, batch[:half]) + find_faults(build, batch[half:])


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        faults = "".join(pool.map(lambda batch: find_faults(build, batch), list_batches(build)))
    print(faults, end="")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
