"""The boundary experiment beside its authors' script, on the same grid and one core each.

Only the script's functions and constants are run, so it needs no LaTeX and draws nothing. Its
code is run as it stands: give a checkout that you trust.
"""

import argparse
import ast
import contextlib
import io
import tempfile
import time
from pathlib import Path

import numpy as np

from pivotmark.lab.experiments import boundary
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.figures import where


def is_function_or_constant(node):
    if isinstance(node, ast.Assign):
        return isinstance(node.targets[0], ast.Name) and isinstance(node.value, ast.Constant)
    return isinstance(node, ast.FunctionDef)


def authors_experiment(checkout):
    script = ast.parse((checkout / "simulation_codes/contour_TrGoF.py").read_text())
    script.body = list(filter(is_function_or_constant, script.body))
    names = {"np": np, "tqdm": iter}
    exec(compile(script, "contour_TrGoF.py", "exec"), names)
    return names["experiment"]


def ours(tokens, grid, trials):
    with tempfile.TemporaryDirectory() as empty:
        settings = boundary.Settings(("trgof",), grid=grid, trials=trials, tokens=tokens)
        rows = where(boundary.measure(Bench(Path(empty)), settings), measure="errors")
    return np.reshape([row["value"] for row in rows], (grid, grid))


def timed(function, *arguments):
    started = time.perf_counter(), time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        errors = function(*arguments)
    return time.perf_counter() - started[0], time.process_time() - started[1], errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of github.com/lx10077/TrGoF")
    parser.add_argument("--tokens", type=int, default=10_000)
    parser.add_argument("--grid", type=int, default=20)
    parser.add_argument("--trials", type=int, default=5, help="the paper has 100")
    arguments = parser.parse_args()
    size = arguments.tokens, arguments.grid, arguments.trials
    ours(100, 4, 4)  # loads the compiled kernels
    np.random.seed(0)
    runs = {
        "authors": timed(authors_experiment(arguments.checkout), *size, 2),
        "pivotmark": timed(ours, *size),
    }
    print(f"{'':10}{'wall s':>9}{'CPU s':>9}{'mean errors':>13}")
    for name, (wall, cpu, errors) in runs.items():
        print(f"{name:10}{wall:9.2f}{cpu:9.2f}{errors.mean():13.3f}")
    print(f"{'ratio':10}", *(f"{runs['authors'][i] / runs['pivotmark'][i]:8.1f}" for i in (0, 1)))


if __name__ == "__main__":
    main()
