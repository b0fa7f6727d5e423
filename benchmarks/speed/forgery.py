"""What looking for signs of forgery adds to `check_many`, where every text is marked."""

from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks.common.spliced import TOKENIZER
from benchmarks.common.timing import seconds, use_one_core
from pivotmark import Key, Verifier
from pivotmark.lab.material.cheap_writer import CheapWriter, marking, speller
from pivotmark.lab.material.human import prose


def main():
    use_one_core()
    rng, corpus = np.random.default_rng(0), prose()
    print("unit    length  microseconds a text: without     with")
    for key in (Key.new(), Key.new(TOKENIZER)):
        writer, spelt = CheapWriter(key.unit.encode(corpus).ids), speller(key, corpus)
        for count, length in ((400, 150), (60, 1000)):
            texts = spelt(writer.write(count, length, rng, marking(key, rng)))
            check = partial(Verifier(key).check_many, texts)
            with patch("pivotmark.verify.forgery.signs_of_forgery", lambda *_: {}):
                without = seconds(check)
            times = (1e6 * time / count for time in (without, seconds(check)))
            print(f"{key.unit.name:8}{length:6}{'':20}", *(f"{time:8.0f}" for time in times))


if __name__ == "__main__":
    main()
