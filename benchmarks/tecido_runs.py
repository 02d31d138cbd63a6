"""Runs a case for the other benchmarks."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def run_case(
    tecido: Path,
    case: Path,
    settings: Sequence[str],
    options: Sequence[str] = (),
    launcher: Sequence[str] = (),
) -> dict[str, Any]:
    """Returns its summary, and keeps no files."""
    with tempfile.TemporaryDirectory() as folder:
        command = [*launcher, str(tecido), "run", str(case), "--out", folder, *options]
        subprocess.run(
            [*command, *(f"--set={setting}" for setting in settings)], check=True, stdout=subprocess.DEVNULL
        )
        summary: dict[str, Any] = json.loads((Path(folder) / "summary.json").read_text())
        return summary
