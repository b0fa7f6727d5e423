"""Write answers under keys on words, under token keys and unmarked, for benchmarks/power/words.py.

Every prompt gets one answer of each kind, in the same batch, and every answer a key of its own.
Rows have `model`, `language`, `mark`, `key`, `prompt`, `text`, `ids` and `surprisal` (the mean, in
nats, at temperature 1). They are added to OUTPUT.
"""

import argparse
import json

import numpy as np
import torch
import transformers

from pivotmark import Key, Sampler
from pivotmark.generate.spellings import spellings
from pivotmark.lab.prompts import prompts

MARKS = ("words", "tokens", "none")
# A question, the first words of the answer (they keep a small model in the language), and topics.
LANGUAGES = {
    "French": (
        "Explique en français {}.",
        "Bien sûr, voici une explication.",
        "la Révolution,la photosynthèse,comment faire du pain,l'histoire de Paris,le climat,"
        "le vélo",
    ),
    "German": (
        "Erkläre auf Deutsch {}.",
        "Gerne, hier ist eine Erklärung.",
        "die Photosynthese,die Geschichte Berlins,wie man Brot backt,den Klimawandel,"
        "die Demokratie",
    ),
    "Russian": (
        "Расскажи по-русски {}.",
        "Конечно, вот мой рассказ.",
        "о Москве,о Пушкине,как испечь хлеб,о климате,о пользе спорта,о космосе,о музыке",
    ),
    "Chinese": (
        "请用中文介绍{}。",
        "好的，下面是我的介绍。",
        "北京的历史,光合作用,如何做面包,气候变化,运动的好处,人工智能,中国的春节",
    ),
    "code": (
        "Write {}.",
        "```",
        "a Python class for a cache,a JavaScript to-do app,a C program that counts words,a Flask "
        "app with a login,a Java class for a bank account,a game of hangman,a bash backup script",
    ),
}


def asked(languages, count, seed):
    """Each prompt's language, question and first words."""
    for language in languages:
        if language == "English":
            yield from ((language, each, "") for each in prompts(count, seed=seed, prose_only=True))
            continue
        question, opening, topics = LANGUAGES[language]
        for topic in np.resize(topics.split(","), count):
            yield language, question.format(topic), opening


class Marker:
    """A logits processor with a sequence for each row, or None to leave it unmarked."""

    def __init__(self, sequences, temperature, top_k, stop):
        self.sequences, self.temperature, self.top_k, self.stop = (
            sequences,
            temperature,
            top_k,
            stop,
        )
        self.ids, self.surprisals = [[] for _ in sequences], [[] for _ in sequences]
        self.going = set(range(len(sequences)))

    def __call__(self, _, scores):
        chosen = torch.full((len(scores), 1), self.stop)
        for row in sorted(self.going):
            logits = scores[row] / self.temperature
            if self.top_k:
                logits[logits < logits.topk(self.top_k).values[-1]] = -torch.inf
            if self.sequences[row] is None:
                token = int(logits.softmax(0).multinomial(1))
            else:
                token = self.sequences[row].sample(logits)
            if token == self.stop:
                self.going.remove(row)
                continue
            chosen[row] = token
            self.ids[row].append(token)
            self.surprisals[row].append(float(scores[row].logsumexp(0) - scores[row, token]))
        return torch.full_like(scores, -torch.inf).scatter_(1, chosen, 0.0)


def load(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    two_part = transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
    kind = transformers.AutoModelForSeq2SeqLM if two_part else transformers.AutoModelForCausalLM
    tokenizer.padding_side = "right" if two_part else "left"
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer, kind.from_pretrained(name, dtype=torch.bfloat16)


def laid_out(tokenizer, question, opening):
    if not tokenizer.chat_template:
        return question + opening
    turns = [{"role": "user", "content": question}]
    return (
        tokenizer.apply_chat_template(turns, add_generation_prompt=True, tokenize=False) + opening
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--languages", nargs="+", default=["English"], help=", ".join(LANGUAGES))
    parser.add_argument("--marks", nargs="+", default=MARKS, choices=MARKS)
    parser.add_argument("--count", type=int, default=32, help="prompts in each language")
    parser.add_argument("--repeats", type=int, default=1, help="answers to a prompt under one key")
    parser.add_argument("--temperature", type=float, default=0.7)
    parser.add_argument("--top-k", type=int, default=256)
    parser.add_argument("--max-tokens", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    (tokenizer, network), rng = load(args.model), np.random.default_rng(args.seed)
    rows = [(*row, m) for row in asked(args.languages, args.count, args.seed) for m in args.marks]
    keys = [
        Key.new(
            args.model if row[3] == "tokens" else None, settings={"secret": rng.bytes(16).hex()}
        )
        for row in rows
    ]
    rows, keys, pieces = rows * args.repeats, keys * args.repeats, spellings(tokenizer)
    sequences = [
        None if row[3] == "none" else Sampler(key, pieces).start(rng)
        for row, key in zip(rows, keys, strict=True)
    ]
    marker = Marker(sequences, args.temperature, args.top_k, tokenizer.eos_token_id)
    texts = [laid_out(tokenizer, *row[1:3]) for row in rows]
    inputs = tokenizer(texts, return_tensors="pt", padding=True)
    network.generate(
        **inputs, do_sample=False, max_new_tokens=args.max_tokens, logits_processor=[marker]
    )
    with open(args.output, "a", encoding="utf-8") as output:
        for row, key, ids, surprisals in zip(
            rows, keys, marker.ids, marker.surprisals, strict=True
        ):
            written = {"model": args.model, "language": row[0], "mark": row[3], "prompt": row[1]}
            written |= {"key": json.loads(key.to_json()), "ids": ids}
            written |= {"text": tokenizer.decode(ids, skip_special_tokens=True)}
            print(json.dumps(written | {"surprisal": np.mean(surprisals or [0])}), file=output)


if __name__ == "__main__":
    main()
