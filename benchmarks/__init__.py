"""The figures in docs/results. Run one from the checkout: `python -m benchmarks.ROOM.NAME`."""
