"""The ``vkscript`` command of the wheel."""

import os
import subprocess
import sys

from ._process import find_binary


def main() -> None:
    command = [find_binary(), *sys.argv[1:]]
    if os.name == "posix":
        os.execv(command[0], command)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
