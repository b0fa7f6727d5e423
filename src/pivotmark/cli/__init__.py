"""The `pivotmark` command. Subcommands import the library only when they run."""

import os
import sys

from pivotmark.errors import PivotmarkError

WRONG_CALL = 2


def main() -> None:
    from pivotmark.cli.app import app

    try:
        app()
    except PivotmarkError as error:
        from pivotmark.report.escaping import printable

        print(f"pivotmark: {printable(str(error))}", file=sys.stderr)
        sys.exit(WRONG_CALL)
    except BrokenPipeError:
        # The reader left, as `head` does; keep the interpreter's last flush quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
