"""The ids are the reference's under each family's splitting rule, on awkward text too."""

import random
from itertools import product

import pytest
from tokenizers import Regex, decoders, models, pre_tokenizers, trainers
from tokenizers import Tokenizer as Reference

from pivotmark.units.tokens import Tokenizer
from pivotmark.units.vocabulary import Vocabulary

ENDINGS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
LEAD, SPACES = r"[^\r\n\p{L}\p{N}]?", r"\s*[\r\n]+|\s+(?!\S)|\s+"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
LLAMA = rf"{ENDINGS}|{LEAD}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{SPACES}"
O200K = (
    rf"{LEAD}{UPPER}*{LOWER}+{ENDINGS}?|{LEAD}{UPPER}+{LOWER}*{ENDINGS}?"
    rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{SPACES}"
)
RULES = {
    "llama 3": LLAMA,
    "qwen": LLAMA.replace("{1,3}", ""),
    "o200k": O200K,
    "tekken": O200K.replace(f"{ENDINGS}?", "").replace("{1,3}", ""),
}
CHARACTERS = "asS1.'\n\r\t \xa0\u3000天，É\u0301"


@pytest.mark.parametrize("family", RULES)
def test_ids_match_the_reference(family, tmp_path):
    reference = Reference(models.BPE())
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    split = pre_tokenizers.Split(Regex(RULES[family]), "isolated")
    reference.pre_tokenizer = pre_tokenizers.Sequence([split, as_bytes])
    reference.decoder = decoders.ByteLevel()
    triples = ["".join(triple) for triple in product(CHARACTERS, repeat=3)]
    trainer = trainers.BpeTrainer(
        vocab_size=1500, initial_alphabet=as_bytes.alphabet(), show_progress=False
    )
    reference.train_from_iterator(triples, trainer)
    reference.save(str(tmp_path / "tokenizer.json"))

    tokenizer = Tokenizer.of(Vocabulary.of(tmp_path))
    assert tokenizer._fast is not None  # or the reference would be compared with itself
    texts = [*triples, " as ".join(random.Random(0).choices(triples, k=2000))]
    batch = tokenizer.encode(texts)
    for row, text in enumerate(texts):
        assert batch[row].tolist() == reference.encode(text).ids, ascii(text[:20])
