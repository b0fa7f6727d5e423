"""The `pivotmark` command. Subcommands import the library only when they run."""

import gc
import os
import sys
from typing import NoReturn

from pivotmark.errors import PivotmarkError

WRONG_CALL = 2


def main() -> None:
    # Numba's imports make many lasting objects; collecting among them costs a fifth of a start.
    gc.set_threshold(200_000)
    from pivotmark.cli.app import app_for
    from pivotmark.cli.arguments import masking_errors, refuse_key_contents

    with masking_errors(sys.argv[1:]):
        try:
            try:
                refuse_key_contents(sys.argv[1:])
                app_for(sys.argv[1:])()
            finally:
                gc.freeze()
                if sys.stdout:  # a short output meets a full disk only here
                    sys.stdout.flush()
        except PivotmarkError as error:
            _stop(str(error))
        except BrokenPipeError:  # the reader left, as `head` does
            _drop_output()
            sys.exit(1)
        except OSError as error:
            _drop_output()
            _stop(f"{error.filename or 'input or output failed'}: {error.strerror or error}")


def _drop_output() -> None:
    """Keeps the interpreter's last flush from failing in turn."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _stop(cause: str) -> NoReturn:
    from pivotmark.report.escaping import printable

    print(f"pivotmark: {printable(cause)}", file=sys.stderr)
    sys.exit(WRONG_CALL)
