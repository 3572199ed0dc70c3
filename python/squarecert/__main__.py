"""The `squarecert` command that the wheel installs."""

import signal
import sys

from . import _native


def main() -> None:
    """Run the command line on this process's arguments."""
    # The command answers Ctrl-C with its best result, so Python must not also raise.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["squarecert", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
