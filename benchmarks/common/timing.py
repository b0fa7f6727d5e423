"""What the speed benchmarks share."""

import os
import statistics
import time


def use_one_core():
    """Call before any library starts threads. Linux only."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ["OMP_NUM_THREADS"] = "1"


def seconds(work, budget=0.4):
    """The median time of a call, after one to warm up, over at least three."""
    work()
    times = []
    while len(times) < 3 or sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
