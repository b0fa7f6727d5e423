"""How soon a stream raises its alarm, beside a fixed test, and how seldom it does so falsely."""

import argparse
import math

import numpy as np

from benchmarks.common.spliced import add_arguments, answers_by_key, human_texts
from pivotmark import Key, Verifier
from pivotmark.units.tokens import Tokenizer
from pivotmark.units.vocabulary import Vocabulary

UNMARKED_TOKENS = 100_000
KINDS = ("book", "chinese", "code", "legal", "log", "manual", "table", "verse")


def marked_streams(arguments):
    """A key, and text that starts with each answer and goes on with the key's next ones."""
    for key, rows in answers_by_key(arguments):
        texts = [row["text"] for row in rows]
        for start in range(len(texts)):
            yield key, "\n\n".join((texts[start:] + texts[:start])[:12])


def tokens_to_alarm(key, before, text):
    stream = Verifier(key).stream()
    stream.feed(before)
    stream.feed(text)
    alarms = stream.finish().alarms
    waited = len(Tokenizer.of(key.vocabulary).encode([before]).ids)
    return alarms[0].token - waited if alarms else math.inf


def against_fixed_tests(streams):
    alarm = np.median([tokens_to_alarm(key, "", text) for key, text in streams])
    print(f"{len(streams)} marked streams: median alarm at {alarm:.0f} tokens")
    print("fixed test  half detected at  ratio  median first crossing  ratio")
    lengths = np.arange(1, min(int(min(alarm, 1000)) * 2, 1000))
    for test in ("auto", "ars"):
        detected = []
        for key, text in streams:
            ids = Tokenizer.of(key.vocabulary).encode([text]).ids
            results = Verifier(key, test=test).check_many([ids[:length] for length in lengths])
            detected.append([result.detected for result in results])
        # The first crossing is what peeking would give, without keeping the level.
        half, first = (
            min(lengths[table.mean(axis=0) >= 0.5], default=math.inf)
            for table in (np.array(detected), np.maximum.accumulate(detected, axis=1))
        )
        print(f"{test:10}  {half:16}  {alarm / half:5.2f}  {first:21}  {alarm / first:5.2f}")


def late_starts(streams, data):
    print("\nunmarked tokens before  median delay")
    tokenizer = Tokenizer.of(streams[0][0].vocabulary)
    prose = "\n\n".join(human_texts(data, ("book", "speech")))
    ids = tokenizer.encode([prose]).ids
    for wait in (100, 1_000, 10_000, 100_000):
        end = tokenizer.offsets(prose, ids, np.array([wait]))[0]
        delays = [tokens_to_alarm(key, prose[:end] + "\n\n", text) for key, text in streams]
        print(f"{wait:22,}  {np.median(delays):12.0f}")


def false_alarms(arguments):
    rng, log10_pvalues = np.random.default_rng(0), []
    tokenizer = Tokenizer.of(Vocabulary.of(arguments.tokenizer))
    for kind in KINDS:
        text = "\n\n".join(human_texts(arguments.data, (kind,)))
        # A short kind goes round again, which also tries the filter for repeats.
        ids = np.resize(tokenizer.encode([text]).ids, UNMARKED_TOKENS)
        for _ in range(arguments.keys):
            key = Key.new(arguments.tokenizer, settings={"secret": rng.bytes(16).hex()})
            log10_pvalues.append(Verifier(key).stream().feed(ids).log10_pvalue)
    print(f"\n{len(log10_pvalues)} unmarked streams of {UNMARKED_TOKENS:,} tokens")
    print("level   streams that ever alarmed")
    for level in (0.1, 0.01, 0.001, 0.0001):
        print(f"{level:<6}  {np.sum(np.array(log10_pvalues) <= math.log10(level)):25}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--keys", type=int, default=750, help="per kind of unmarked text; 0 skips")
    arguments = parser.parse_args()
    streams = list(marked_streams(arguments))
    against_fixed_tests(streams)
    late_starts(streams, arguments.data)
    if arguments.keys:
        false_alarms(arguments)


if __name__ == "__main__":
    main()
