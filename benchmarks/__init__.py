"""The figures in docs/results. Run one from the checkout: `python -m benchmarks.ROOM.NAME`."""

import os

os.environ["PIVOTMARK_COMPILE"] = "1"  # one call then warms up a job, however small it is
