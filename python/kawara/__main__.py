"""The `kawara` command."""

import signal
import sys

from . import _native


def main() -> None:
    """Run the command with the arguments in `sys.argv`, and exit."""
    # Python's own handler would wait until the command has finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A batch's workers get this process's module path. With `-m` they would import from the current folder.
    worker = f"import sys; sys.path[:] = {sys.path!a}; from kawara.__main__ import main; main()"
    sys.exit(_native.run_program(sys.argv[1:], sys.executable, ["-c", worker]))


if __name__ == "__main__":
    main()
