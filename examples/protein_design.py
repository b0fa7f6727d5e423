"""Design marked variants of proteins, from ESM-2's probabilities for each position.

    pivotmark key new --alphabet protein -o protein.json
    python examples/protein_design.py protein.json templates.fasta > designs.fasta
    pivotmark detect --key protein.json designs.fasta

It needs the `models` extra.
"""

import argparse
import textwrap

import numpy as np

from pivotmark import Key, Sampler
from pivotmark.documents.inputs import read_inputs

MODEL = "facebook/esm2_t6_8M_UR50D"
STRIDE = 8  # one pass of the model hides every eighth residue

ORDERS = {
    "forward": lambda length, rng: np.arange(length),
    "blocks": lambda length, rng: np.argsort(
        rng.permutation(length)[np.arange(length) // 25], kind="stable"
    ),
    "random": lambda length, rng: rng.permutation(length),
}


def profiles(templates, letters, model=MODEL):
    """Per template, logits [position, letter] for each residue given the others."""
    import torch
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model)
    network = AutoModelForMaskedLM.from_pretrained(model).eval()
    columns = tokenizer.convert_tokens_to_ids(list(letters))
    for template in templates:
        ids = torch.tensor(tokenizer.encode(template)).repeat(STRIDE, 1)
        positions = torch.arange(1, len(template) + 1)  # after the start token
        ids[positions % STRIDE, positions] = tokenizer.mask_token_id
        with torch.inference_mode():
            yield network(ids).logits[positions % STRIDE, positions][:, columns].numpy()


def design(key, logits, order, seed):
    """A marked sequence, decoded in `order`. A real designer would recompute `logits` as it goes.

    The verifier sees only the finished sequence, so a residue can carry the mark only if the
    residues just before it are placed already. Any other is drawn freely.
    """
    sampler, width = Sampler(key), key.scheme.source.width
    state, placed, used = sampler.new_state(seed), [None] * len(logits), set()
    for position in order:
        context = tuple(placed[max(position - width, 0) : position])
        if None in context or context in used:  # a second use would bias the draw
            context = ()
        used.add(context)
        placed[position] = int(sampler.sample(logits[None, position], [context], state)[0])
    return "".join(key.vocabulary.letters[token] for token in placed)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("key")
    parser.add_argument("templates", help="a FASTA file")
    parser.add_argument("--temperature", type=float, default=0.5)
    parser.add_argument("--count", type=int, default=4, help="designs for each template")
    parser.add_argument("--order", choices=ORDERS, default="forward")
    parser.add_argument("--seed", type=int)
    args = parser.parse_args()
    key, rng = Key.load(args.key), np.random.default_rng(args.seed)
    if not key.vocabulary.letters:
        parser.error("the key must come from `pivotmark key new --alphabet protein`")
    templates = list(read_inputs([args.templates]))
    for template in templates:
        if template.error:
            parser.error(f"{template.id}: {template.error}")
    found = profiles([template.text for template in templates], key.vocabulary.letters)
    for template, logits in zip(templates, found, strict=True):
        for number in range(1, args.count + 1):
            order = ORDERS[args.order](len(logits), rng)
            sequence = design(key, logits / args.temperature, order, rng.integers(2**62))
            print(f">{template.id}_{number}", *textwrap.wrap(sequence, 60), sep="\n")


if __name__ == "__main__":
    main()
