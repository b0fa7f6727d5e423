"""List the words and pairs of words that English writes with capitals inside a sentence.

    python tools/make_capitals.py src/pivotmark/units/repair/capitals.txt

A small model is asked which spelling is likelier after a few neutral openings. No marked text and
no key play a part.
"""

import re
import sys
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
OPENINGS = [
    f"{start} {word}"
    for start in ("The article is about", "Much has been written on", "We then turned to")
    for word in ("the", "the history of", "the role of", "the people of the", "a", "this, and")
]
BEFORE_PAIR = "about the"
RAREST_PAIR = 0.04  # its second word's chance after its first
HEADER = f"# Made by tools/make_capitals.py from the probabilities of {MODEL} (Apache-2.0)."


@torch.inference_mode()
def main(path: str) -> None:
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.bfloat16)
    ids = {t[1:]: i for t, i in tokenizer.get_vocab().items() if re.fullmatch("Ġ[A-Za-z]{2,}", t)}
    words = {token: word for word, token in ids.items()}

    def next_token(rows: list[list[int]]) -> torch.Tensor:
        return model(torch.tensor(rows), logits_to_keep=1).logits[:, -1].float().softmax(-1)

    chances = sum(next_token([tokenizer.encode(opening)])[0] for opening in OPENINGS).tolist()
    best: dict[str, str] = {}
    for word in sorted(ids, key=lambda word: chances[ids[word]]):
        best[word.lower()] = word
    # A commoner spelling got its token earlier, so ids stand in for ranks by frequency.
    found = {word for small, word in best.items() if ids[word] < ids.get(small, len(tokenizer))}
    best = {small: word if word in found else small for small, word in best.items()}

    before = tokenizer.encode(BEFORE_PAIR)
    titles = sorted(word for word in ids if word.istitle() and word.lower() in ids)
    titles += sorted(word for word in found if word.istitle() and word.lower() not in ids)
    for start in range(0, len(titles), 64):
        batch = titles[start : start + 64]
        rivals = [word.lower() if word.lower() in ids else word for word in batch]
        seconds = next_token([[*before, ids[word]] for word in batch + rivals])
        for row, (word, rival) in enumerate(zip(batch, rivals, strict=True)):
            for token in (seconds[row] > RAREST_PAIR).nonzero()[:, 0].tolist():
                second = words.get(token, "")
                if not second.istitle() or {word, second} <= found:
                    continue
                plain = ids[best[second.lower()]]
                alone = word if word in found else rival
                otherwise = seconds[row + len(batch) * (alone != word), plain] / ids[alone] ** 2
                if seconds[row, token] / ids[word] ** 2 > otherwise:
                    found.add(f"{word} {second}")
    Path(path).write_text("\n".join([HEADER, *sorted(found), ""]))


if __name__ == "__main__":
    main(sys.argv[1])
