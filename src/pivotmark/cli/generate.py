"""`pivotmark generate`: let a model answer under a key."""

import json
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from pivotmark.errors import PivotmarkError, UnmarkedWarning
from pivotmark.progress import progress_bar
from pivotmark.report.escaping import printable

KeyOption = Annotated[
    Path | None,
    typer.Option(
        "--key", metavar="KEY", help="The key file. Without it, PIVOTMARK_KEY holds its contents."
    ),
]
ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model", metavar="NAME", help="A hub name or a folder; or one of the upstream's."
    ),
]
UpstreamOption = Annotated[
    str | None,
    typer.Option("--upstream", metavar="URL", help="A server, such as llama.cpp's or Ollama."),
]
PayloadOption = Annotated[
    int | None,
    typer.Option("--payload", metavar="VALUE", help="The number to carry, for a payload key."),
]
SeedOption = Annotated[int | None, typer.Option("--seed", min=0, help="Makes the text repeatable.")]

_TOO_FAINT = (
    "carries too little of the mark to be detected: it is short, or the model had little choice. "
    "A longer answer, or a higher --temperature or --top-p, gives the key more to choose."
)


def generate(
    prompt: Annotated[
        str, typer.Argument(help="A question, or text for a base model to continue.")
    ],
    model: ModelOption = None,
    upstream: UpstreamOption = None,
    key_path: KeyOption = None,
    payload: PayloadOption = None,
    temperature: Annotated[float, typer.Option(metavar="T", help="Above 0.")] = 0.7,
    max_tokens: Annotated[int, typer.Option(metavar="N", help="New tokens for each answer.")] = 200,
    top_k: Annotated[int, typer.Option(metavar="K", help="0 keeps every token.")] = 0,
    top_p: Annotated[float, typer.Option(metavar="P", help="1 keeps every token.")] = 1.0,
    count: Annotated[int, typer.Option(metavar="N", min=1, max=100_000, help="Answers.")] = 1,
    seed: SeedOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write rows for `detect`.")] = False,
) -> None:
    """Write marked text with a language model."""
    from pivotmark.generate.upstream.writer import UpstreamWriter
    from pivotmark.generate.writer import Sampling, Writer
    from pivotmark.keys.key import Key
    from pivotmark.verify.verifier import Verifier

    key = Key.load(key_path).with_payload(payload)
    sampling = Sampling(temperature, max_tokens, top_k, top_p)
    writer: Writer | UpstreamWriter
    if upstream:
        writer = UpstreamWriter(upstream, model, seed)
    elif model:
        key.require_model(model)
        writer = Writer(model, seed)
    else:
        raise PivotmarkError("name a model with --model, or a server with --upstream")
    verifier, written = Verifier(key), 0
    for batch in writer.batches([prompt] * count):
        with (
            progress_bar(f"Writing {written + len(batch)} of {count}", max_tokens) as advance,
            warnings.catch_warnings(action="ignore", category=UnmarkedWarning),  # said below
        ):
            answers = writer.answers(batch, key, sampling, advance)
        results = verifier.check_many(answer.text for answer in answers)
        for answer, result in zip(answers, results, strict=True):
            written += 1
            if as_json:
                row = {"id": f"answer-{written}", "prompt": prompt, "text": answer.text}
                print(json.dumps(row if upstream else row | {"ids": answer.ids}), flush=True)
            else:
                # A file must get the text exactly; a terminal must not obey it.
                text = printable(answer.text, keep="\n\t") if sys.stdout.isatty() else answer.text
                print(text if written == 1 else f"\n---\n\n{text}", flush=True)
            if not result.detected:
                print(f"Warning: answer {written} {_TOO_FAINT}", file=sys.stderr)
