"""The command `tecido`, which becomes the program that lies beside the extension."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from tecido import _core


def main() -> NoReturn:
    program = str(Path(_core.__file__).with_name("tecido"))
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
