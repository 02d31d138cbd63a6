import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

import tecido


@cache
def gpu_line():
    info = subprocess.run(
        [sys.executable, "-m", "tecido", "info"], capture_output=True, text=True, check=True
    )
    return next(line for line in info.stdout.splitlines() if line.startswith("gpu"))


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    if request.param == "gpu" and "none:" in gpu_line():
        pytest.skip("there is no GPU")
    return request.param


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """The working folder is new, and also takes any temporary files."""
    monkeypatch.setenv("PYTHONPATH", str(Path(tecido.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
