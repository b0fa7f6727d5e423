"""Kill a scan at random moments, and compare its rows with those of an undisturbed one."""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common.scan_corpus import compare, kept_parts, scan_command, write_corpus


def progress(output):
    return kept_parts(output), (output / "_SUCCESS").exists()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--megabytes", type=int, default=120)
    parser.add_argument("--kills", type=int, default=20)
    args = parser.parse_args()
    rng = random.Random(0)

    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(args.data, scratch, args.megabytes)
        started = time.monotonic()
        subprocess.run(scan_command(scratch, "calm"), check=True, stdout=subprocess.DEVNULL)
        window = (time.monotonic() - started) / args.kills

        kills, scans, same = 0, 0, True
        print("kill  of         parts kept  finished")
        while kills < args.kills:
            output, scans = Path(scratch, f"killed-{scans}"), scans + 1
            command = scan_command(scratch, output)
            while kills < args.kills:
                before = progress(output)
                scan = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
                # Most kills wait for new work; timed from the start, nearly all would hit imports.
                while kills % 5 and progress(output) == before and scan.poll() is None:
                    time.sleep(0.002)
                time.sleep(rng.uniform(0, window if kills % 5 else 4 * window))
                if scan.poll() is not None:
                    break
                everything = rng.random() < 0.5
                (os.killpg if everything else os.kill)(scan.pid, signal.SIGKILL)
                scan.wait()
                kills += 1
                parts, finished = progress(output)
                print(
                    f"{kills:4}  {'all' if everything else 'the parent':10} {parts:10}  {finished}"
                )
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            same &= compare(Path(scratch, "calm"), output)
    sys.exit(not same)


if __name__ == "__main__":
    main()
