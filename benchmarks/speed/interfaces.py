"""A sentence, a page and a book, in English, Chinese and code, through each interface.

The page and the book end in a marked answer, so passages and share are timed too. The last table
has start-up times and the peak memory of large documents.
"""

import argparse
import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from benchmarks.common.scan_corpus import TOKENIZER, marked_on_words, texts_of
from benchmarks.common.timing import seconds
from pivotmark import Document, Key, Verifier
from pivotmark.keys.engines import ENGINES
from pivotmark.report.page import render_report

COMMAND = [str(Path(sys.executable).with_name("pivotmark"))]
KINDS = {"English": "book", "Chinese": "chinese", "code": "code"}
SIZES = {"sentence": 120, "page": 2_000, "book": 500_000}  # characters


def command(*arguments):
    """Seconds, and peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {arguments}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


@contextmanager
def service(key_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen(
        [*COMMAND, "serve", "--key", key_path, "--port", str(port)], stderr=subprocess.DEVNULL
    )
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def post(text):
        headers = {"Content-Type": "application/json"}
        connection.request("POST", "/v1/detect", json.dumps({"text": text}).encode(), headers)
        return json.load(connection.getresponse())["verdict"]

    try:
        for _ in range(300):
            with suppress(OSError):
                connection.connect()
                break
            time.sleep(0.1)
        yield post, connection.close
    finally:
        server.terminate()
        server.wait()


def interfaces(data, folder, key, answer):
    verifier = Verifier(key)
    print(
        f"{'ms':18}{'tokens':>9}"
        + "".join(f"{n:>9}" for n in ("Python", "stream", "report", "HTTP", "command"))
    )
    with service(folder / "key") as (post, reconnect):
        for language, kind in KINDS.items():
            corpus = "\n\n".join(texts_of(data / f"human/{kind}.jsonl"))
            for size, length in SIZES.items():
                text = corpus[:length] + ("" if size == "sentence" else f"\n\n{answer}")
                (folder / "text.txt").write_text(text)
                result = verifier.check(text)
                reconnect()
                times = [
                    seconds(partial(verifier.check, text), 0.1),
                    seconds(lambda text=text: verifier.stream().feed(text), 0.1),
                    seconds(partial(render_report, verifier, [(Document(text), result)]), 0.1),
                    seconds(partial(post, text), 0.1),
                    min(
                        command("detect", "--key", folder / "key", folder / "text.txt")[0]
                        for _ in "12"
                    ),
                ]
                print(
                    f"{language + ' ' + size:18}{result.tokens:9}"
                    + "".join(f"{t * 1e3:9.2f}" for t in times)
                )


def large_documents(data, folder, sizes, answer):
    """`sizes` has millions of tokens by the name of a key in the folder."""
    print(f"\n--help: {min(command('--help')[0] for _ in range(5)):.2f} s")
    words = " ".join(texts_of(data / "human/long.jsonl")).split(" ")
    for name, millions in sizes.items():
        # Each round takes the words at another stride, so that few contexts repeat.
        with (folder / "large.txt").open("w") as file:
            for stride in range(1, 1 + round(millions * 790_000 / len(words))):
                file.write(" ".join(w for start in range(stride) for w in words[start::stride]))
            file.write("\n\n" + answer * (name not in ENGINES))
        command("detect", "--key", folder / name, folder / "text.txt")
        took, memory = command("detect", "--json", "--key", folder / name, folder / "large.txt")
        print(f"{name:24}{millions:3} million tokens: {took:5.1f} s, {memory:4.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/ and marked/")
    parser.add_argument("--words", action="store_true", help="a key on words, in place of vLLM's")
    args = parser.parse_args()
    answer = texts_of(args.data / "marked/dev_t07.jsonl")[0]
    if args.words:
        key = Key.new()
        [answer], large = marked_on_words(key, [answer]), {"words": key}
    else:
        key = Key.from_engine("vllm", {"key": 20270101}, tokenizer=TOKENIZER)
        large = {"native": Key.new(TOKENIZER)}
        large |= {name: Key.new(TOKENIZER, engine=name, device="cpu") for name in ENGINES}
    with tempfile.TemporaryDirectory() as scratch:
        for name, each in {"key": key, **large}.items():
            each.save(Path(scratch, name))
        interfaces(args.data, Path(scratch), key, answer)
        sizes = {name: 1 if name in ENGINES else 10 for name in large}
        large_documents(args.data, Path(scratch), sizes, answer)


if __name__ == "__main__":
    main()
