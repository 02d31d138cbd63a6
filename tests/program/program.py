import csv
import json
import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

REPOSITORY = Path(__file__).resolve().parents[2]
EXAMPLES = REPOSITORY / "examples"
PROGRAM = Path(os.environ.get("TECIDO_PROGRAM", REPOSITORY / "build/tecido")).resolve()


@cache
def has_gpu():
    info = subprocess.run([PROGRAM, "info"], capture_output=True, text=True, check=True)
    return "none:" not in next(line for line in info.stdout.splitlines() if line.startswith("gpu"))


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


@dataclass
class Results:
    folder: Path

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    def columns(self, file):
        """The columns of a CSV file by their headings, as texts."""
        with open(self.folder / file, newline="") as table:
            return {column[0]: column[1:] for column in zip(*csv.reader(table), strict=True)}

    def node_values(self, file="activation.dat"):
        """Of a map in openCARP's format, with NaN for -1."""
        values = np.loadtxt(self.folder / file)
        return np.where(values == -1, np.nan, values)

    def numbers(self, file, heading):
        return [float(text or "nan") for text in self.columns(file)[heading]]


@dataclass
class Program:
    """Runs commands in a folder, on one device."""

    folder: Path
    device: str = "cpu"

    def __call__(self, *arguments, settings=None, out="out"):
        ended = self.launch(*arguments, settings=settings, out=out)
        assert ended.returncode == 0, ended.stderr
        return Results(self.folder / out)

    def run_case(self, text, settings=None, *arguments, out="out"):
        (self.folder / "case.toml").write_text(text)
        return self("run", "case.toml", "--overwrite", *arguments, settings=settings, out=out)

    def refusal(self, text, settings=None, *arguments):
        (self.folder / "case.toml").write_text(text)
        ended = self.launch("run", "case.toml", *arguments, settings=settings, out="refused")
        assert ended.returncode == 2, ended.stderr
        return ended.stderr

    def launch(self, *arguments, settings, out):
        # One thread, since threads that wait for each other are slow on a busy machine.
        command = [PROGRAM, *arguments, "--out", out, "--device", self.device, "--threads", "1"]
        for key, value in (settings or {}).items():
            command += ["--set", f"{key}={as_toml(value)}"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
