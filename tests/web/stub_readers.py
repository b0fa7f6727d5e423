"""Readers that misbehave, for reader processes to import."""

import os
import time

from pivotmark.web.reading import read_within


def read_badly(name, data, column, quota):
    if name == "crash.txt":
        os._exit(1)
    if name == "hang.txt":
        time.sleep(60)
    return read_within(name, data, column, quota)
