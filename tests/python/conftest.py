"""The tests share one cache, and never see the user's own database or variables."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import hypothesis
import pytest

IS_FULL = os.environ.get("TILEFIT_TEST_FULL") == "1"
_home = tempfile.TemporaryDirectory()
for _name in [name for name in os.environ if name.startswith("TILEFIT_") and not name.startswith("TILEFIT_TEST_")]:
    del os.environ[_name]
os.environ.update(TILEFIT_DB=f"{_home.name}/tuning.db", TILEFIT_CACHE=f"{_home.name}/cache", TILEFIT_DEVICE="cpu")
hypothesis.configuration.set_hypothesis_home_dir(_home.name)
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200 if IS_FULL else 40,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def tilefit_command(*words, **variables):
    command = [sys.executable, "-m", "tilefit", *map(str, words)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def built(name):
    import tilefit

    return (Path(tilefit.__file__).parent / "bin").resolve().parent / name


full_only = pytest.mark.skipif(not IS_FULL, reason="it is for the full run")
