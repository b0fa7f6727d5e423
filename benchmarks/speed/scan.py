"""A scan from text on disk to results: speed on one core and two, memory, and the peers.

Each size is scanned from one JSON Lines file by the command, start-up included. Linux only.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from benchmarks.common import peers
from benchmarks.common.scan_corpus import SETTINGS, TOKENIZER, scan_command, write_corpus
from pivotmark.units.hub import model_file

CORES = sorted(os.sched_getaffinity(0))
_SAMPLE = 1250  # documents for the peers: each one of DATA/human once


def peak_megabytes(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return max((int(line.split()[1]) / 1024 for line in lines if "VmHWM" in line), default=0)


def timed_scan(scratch, output, cores):
    """Seconds, and the peak memory of the parent and of the largest worker."""
    os.sched_setaffinity(0, CORES[:cores])
    started, parent, worker = time.perf_counter(), 0, 0
    scan = subprocess.Popen(scan_command(scratch, output), stdout=subprocess.DEVNULL)
    while scan.poll() is None:
        try:
            children = Path(f"/proc/{scan.pid}/task/{scan.pid}/children").read_text().split()
            parent = max(parent, peak_megabytes(scan.pid))
            worker = max([worker, *map(peak_megabytes, children)])
        except OSError:  # it has just ended
            pass
        time.sleep(0.02)
    if scan.returncode:
        sys.exit("the scan failed")
    return time.perf_counter() - started, parent, worker


def sample(scratch):
    with Path(scratch, "corpus.jsonl").open("rb") as file:
        return [json.loads(line)["text"] for line in islice(file, _SAMPLE)]


def token_count(scratch):
    """The peers' tokens in the corpus, whatever the key's unit. It repeats one sample."""
    from pivotmark import Key

    with Path(scratch, "corpus.jsonl").open("rb") as file:
        size = sum(map(len, islice(file, _SAMPLE)))
    count = len(Key.new(TOKENIZER).unit.encode(sample(scratch)).ids)
    return count * Path(scratch, "corpus.jsonl").stat().st_size / size


def peer_rate(scratch, folder):
    """Tokens a second of tokenizers 1.0 and vLLM's detector, with start-up left out."""
    sys.path.insert(0, str(folder / "tokenizers1"))
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(model_file(TOKENIZER, "tokenizer.json")))
    tokenizer, detector = tokenizer.compile(), peers.vllm_detector(folder, SETTINGS["key"])
    detector.detect(list(range(100)))
    started, tokens = time.perf_counter(), 0
    for encoding in tokenizer.encode_batch(sample(scratch), add_special_tokens=False):
        detector.detect(ids := encoding.ids)
        tokens += len(ids)
    return tokens / (time.perf_counter() - started)


def pipeline_cost(scratch):
    """The processor time that reading, parsing and packing add to `check_many`, as a fraction."""
    from pivotmark import Key, Verifier
    from pivotmark.scan.checker import Checker
    from pivotmark.scan.corpus import list_bundles
    from pivotmark.scan.parts import Job, Pending, read_parts

    job = Job((Key.load(Path(scratch, "key.json")),))
    checker, verifier = Checker(job), Verifier(job.keys)
    (unit,) = list_bundles([f"{scratch}/corpus.jsonl"], Path(scratch, "unused"), job.part_bytes)
    part = next(read_parts(job, Pending(unit, ())))
    documents = [document for block in part.blocks for _, document in block.documents(job.columns)]

    def cost(work):
        started = time.process_time()
        work()
        return time.process_time() - started

    rounds = [
        (
            cost(lambda: checker(next(read_parts(job, Pending(unit, ()))))),
            cost(lambda: verifier.check_many(documents)),
        )
        for _ in range(7)
    ]
    whole, bare = map(min, zip(*rounds, strict=True))
    return whole / bare - 1


def on_one_core(function, *args):
    os.sched_setaffinity(0, CORES[:1])
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, args)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--peers", type=Path, help="see common/peers.py; tokenizers 1.0 in tokenizers1/"
    )
    parser.add_argument("--megabytes", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--words", action="store_true", help="a key on words, in place of vLLM's")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(args.data, scratch, 6, args.words)
        timed_scan(scratch, "warm-up", 1)
        print(f"the pipeline adds {on_one_core(pipeline_cost, scratch):.0%} to check_many")
        peer = on_one_core(peer_rate, scratch, args.peers) if args.peers else float("nan")
        print(f"tokenizers 1.0 and vLLM's detector: {peer / 1e6:.3f}M tokens/s on one core")
        print("    MB  cores  seconds  M tokens/s  x peers/core  x one core  parent MB  worker MB")
        for megabytes in args.megabytes:
            write_corpus(args.data, scratch, megabytes, args.words)
            tokens = token_count(scratch)
            for cores in (1, 2):
                output = Path(scratch, f"{megabytes}-{cores}")
                seconds, parent, worker = timed_scan(scratch, output, cores)
                rate = tokens / seconds
                if cores == 1:
                    alone = rate
                print(
                    f"{megabytes:6} {cores:6} {seconds:8.1f} {rate / 1e6:11.2f} "
                    f"{rate / cores / peer:13.1f} {rate / alone:11.2f} "
                    f"{parent:10.0f} {worker:10.0f}"
                )


if __name__ == "__main__":
    main()
