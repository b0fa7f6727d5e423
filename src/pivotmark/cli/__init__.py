"""The `pivotmark` command. Subcommands import the library only when they run."""

import gc
import os
import sys

from pivotmark.errors import PivotmarkError

WRONG_CALL = 2


def main() -> None:
    # Numba's imports make many lasting objects; collecting among them costs a fifth of a start.
    gc.set_threshold(200_000)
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
    finally:
        gc.freeze()
