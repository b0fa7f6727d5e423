"""A Ray head and two workers on this machine against a local scan, also with a killed worker."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common.scan_corpus import SETTINGS, compare, kept_parts, scan_command, write_corpus
from pivotmark.scan.cluster import loopback_only

_STORE = 300 << 20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--megabytes", type=int, default=60)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch, loopback_only():
        from ray.cluster_utils import Cluster

        os.environ.update(RAY_TMPDIR=scratch, RAY_worker_niceness="0")
        write_corpus(args.data, scratch, args.megabytes)
        subprocess.run(scan_command(scratch, "local"), check=True, stdout=subprocess.DEVNULL)
        cluster, same = Cluster(), True
        try:
            cluster.add_node(num_cpus=0, include_dashboard=False, object_store_memory=_STORE)
            workers = [cluster.add_node(num_cpus=1, object_store_memory=_STORE) for _ in range(2)]
            for name in ("calm", "killed"):
                output, started = Path(scratch, name), time.monotonic()
                command = scan_command(scratch, output, "--ray", cluster.address)
                with subprocess.Popen(command, stdout=subprocess.DEVNULL) as scan:
                    if name == "killed":
                        while kept_parts(output) < 3 and scan.poll() is None:
                            time.sleep(0.01)
                        print(f"killing a worker node with {kept_parts(output)} parts done")
                        cluster.remove_node(workers[0], allow_graceful=False)
                print(f"{name}: status {scan.returncode}, {time.monotonic() - started:.1f} s")
                same &= compare(Path(scratch, "local"), output)
        finally:
            cluster.shutdown()

        secret = str(SETTINGS["key"])
        spellings = secret.encode(), int(secret).to_bytes(4, "little")
        logs = [path for path in Path(scratch).glob("ray/session_2*/logs/**/*") if path.is_file()]
        leaks = [path for path in logs if any(s in path.read_bytes() for s in spellings)]
        print(f"the secret is in {len(leaks)} of Ray's {len(logs)} log files")
    sys.exit(not same or bool(leaks))


if __name__ == "__main__":
    main()
