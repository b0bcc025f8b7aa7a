"""The `tilefit` command, which is a program inside the package."""

import os
import signal
import sys
from pathlib import Path

PROGRAM = Path(__file__).parent / "bin" / "tilefit"


def main() -> None:
    # Python ignores it, and the programs of `tilefit run` must not inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(PROGRAM, [str(PROGRAM), *sys.argv[1:]])
