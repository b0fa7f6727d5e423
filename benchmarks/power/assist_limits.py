"""Where assistance could go wrong: human text, a wrong assistant, and its own cost."""

import argparse
import resource
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import assisting
from benchmarks.common.spliced import PROSE, human_texts
from benchmarks.common.timing import use_one_core
from benchmarks.false_alarms import human_text as false_alarms
from benchmarks.false_alarms.words import rate_of_key
from pivotmark import Key, Verifier
from pivotmark.stats.testing.auto import auto
from pivotmark.stats.testing.sums import document_totals

TOKENS = {"tokenizer": assisting.SMALLEST}
KINDS = {
    "words": {},
    "gumbel": TOKENS,
    "gpt2's tokens": {"tokenizer": "gpt2"},
    "synthid": TOKENS | {"scheme": "synthid"},
    "vllm, two keys": TOKENS | {"engine": "vllm", "settings": {"algorithm": "dual_key_gumbel"}},
    "textseal": TOKENS | {"engine": "textseal"},
}


def on_human_text(arguments):
    """The model reads all, which gives the most false alarms that it can."""
    reader, rng = assisting.reader_of(arguments), np.random.default_rng(0)
    texts = rng.choice(human_texts(arguments.data, arguments.texts), arguments.count, replace=False)
    texts = [text[: arguments.characters] for text in texts]
    false_alarms.heading("assisted, default test")
    for kind in arguments.kinds:
        keys = [Key.new(**KINDS[kind]) for _ in range(arguments.keys)]
        batch, assistant = keys[0].unit.encode(texts), reader.assistant(keys[0])
        found, totals = [], []
        for key in keys:
            evidence = replace(key.scheme.evidence(batch), scale=key.unit.scale)
            evidence = assistant.assisted(evidence, key, batch, [(text, None) for text in texts])
            found.append(auto(evidence).log_pvalue / np.log(10))
            totals.append(document_totals(evidence.assisted.values, evidence.bounds))
        false_alarms.report(kind, found)
        pairs = np.corrcoef(np.array(totals)[:, np.std(totals, axis=0) > 0].T)
        shared = max(pairs[np.triu_indices(len(pairs), 1)].mean(), 0)
        ratio = rate_of_key(shared, 1e-4) / 1e-4
        print(f"  documents correlate by {shared:.4f}: the 95th percentile key has {ratio:.2f}")


def cost(arguments):
    use_one_core()
    text = "\n\n".join(human_texts(arguments.data, ["book", "speech"])[::7])
    cases = {"8 answers": [text[at : at + 900] for at in range(0, 7200, 900)]}
    cases["a document"] = [text[:15_000]]
    tokenizer = Key.new(**TOKENS).unit
    for kind in arguments.kinds:
        key = Key.new(**KINDS[kind])
        verifier = Verifier(key, assist=arguments.assist, test="assisted", repair=False)
        verifier.check(text[:900])
        for name, texts in cases.items():
            tokens, start = len(tokenizer.encode(texts).ids), time.perf_counter()
            verifier.check_many(texts)
            print(f"{kind}, {name}: {tokens / (time.perf_counter() - start):.0f} tokens/s")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


def main():
    checks = {"human": on_human_text, "cost": cost}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/")
    parser.add_argument("check", choices=checks)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=["words"], help="of key")
    parser.add_argument("--keys", type=int, default=200)
    parser.add_argument("--texts", nargs="+", default=PROSE, help="files of DATA/human")
    parser.add_argument("--count", type=int, default=40, help="texts")
    parser.add_argument("--characters", type=int, default=500, help="of each text")
    assisting.add_arguments(parser)
    arguments = parser.parse_args()
    checks[arguments.check](arguments)


if __name__ == "__main__":
    main()
