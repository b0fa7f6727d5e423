"""Text marked by each engine's own code verifies here, and text marked here verifies there."""

import argparse
import math

import torch

from benchmarks.common import stock
from pivotmark import Sampler, Verifier

VOCABULARY, ROWS, LENGTH = 500, 4, 200


def written(sample):
    ids = torch.randint(1, VOCABULARY, (ROWS, 4))
    while ids.shape[1] < LENGTH:
        ids = torch.cat([ids, sample(2 * torch.randn(ROWS, VOCABULARY), ids)[:, None]], 1)
    return ids.tolist()


def round_trip(key, detect, sample):
    """The weakest of the rows' log10 p-values, in each direction."""
    here = there = math.nan
    if sample:
        theirs = written(lambda logits, ids: sample(logits, ids[:, -4:]))
        here = max(result.log10_pvalue for result in Verifier(key).check_many(theirs))
    if detect:
        there = math.log10(max(*detect(written(Sampler(key).sample)), 1e-300))
    return here, there


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="see common/peers.py")
    folder = parser.parse_args().peers
    torch.manual_seed(0)
    print(f"{'weakest log10 p':34}{'theirs, here':>14}{'ours, there':>14}")
    failed = False
    for name, build in stock.ENGINES.items():
        found = round_trip(*build(folder, VOCABULARY))
        print(f"{name:34}{found[0]:14.1f}{found[1]:14.1f}")
        failed |= any(log10_p > -4 for log10_p in found)
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
