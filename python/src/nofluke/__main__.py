"""The `nofluke` command, which is the engine's own."""

import os
import signal
import subprocess
import sys
from typing import NoReturn

from ._driver import command, could_not_start, environment


def main() -> NoReturn:
    arguments = [*command("cli.js"), *sys.argv[1:]]
    try:
        if sys.platform == "win32":
            # Windows has no exec. Its console sends Ctrl-C to the engine too, which decides when to end.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            sys.exit(subprocess.call(arguments, env=environment()))
        os.execvpe(arguments[0], arguments, environment())
    except OSError as error:
        print(could_not_start(arguments[0], error), file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
