"""Whether two routes give the same result: another engine, a cluster, a resumed scan."""
