"""Requests a second of `pivotmark serve`, against vLLM's tokenizer and detector on the same server.

Both servers are started here, on loopback, one at a time. Needs wrk.
"""

import argparse
import ctypes
import io
import json
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from itertools import cycle, islice
from pathlib import Path

import httpx

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENGINE_SETTINGS = {"algorithm": "gumbel", "key": 20270101, "context_width": 4}
PAGE = 2_500  # characters
ROUND_SECONDS = 3
WRK_SCRIPT = """
local requests, sent = {}, 0
function init(args)
  for body in io.lines(args[1]) do
    table.insert(requests, wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body))
  end
end
function request() sent = sent + 1; return requests[sent % #requests + 1] end
function done(summary, latency)
  local e = summary.errors
  print(string.format("TOTALS %d %d %d %d", summary.requests, summary.duration,
    e.connect + e.read + e.write + e.status + e.timeout, latency:percentile(99)))
end
"""


def serve_vllm(folder: Path) -> None:
    from fastapi import FastAPI
    from transformers import AutoTokenizer

    from benchmarks.common.peers import vllm_detector
    from pivotmark.web import server
    from pivotmark.web.refusals import json_reply
    from pivotmark.web.schemas import Submission

    app = FastAPI()
    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER)
    detector = vllm_detector(folder, ENGINE_SETTINGS["key"])

    @app.post("/v1/detect")
    async def detect(submission: Submission):  # on the event loop, as ours is
        ids = tokenizer.encode(submission.text, add_special_tokens=False)
        return json_reply(asdict(detector.detect(ids)))

    listener = server.listen("127.0.0.1", 0)
    print(server.url_of(listener), flush=True)
    server.run(app, listener)


@contextmanager
def started(*arguments: object) -> Iterator[tuple[str, int]]:
    """A server's address and process id."""
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE) as server:
        try:
            addresses = (re.search(rb"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
            yield next(filter(None, addresses))[0].decode(), server.pid
        finally:
            server.terminate()


def resident_megabytes(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


def load(name: str, url: str, pid: int, scratch: Path, args: argparse.Namespace) -> float:
    """Send rounds of requests until there were enough, or time is up. Gives their rate."""
    command = ["wrk", "-t1", f"-c{args.connections}", f"-d{ROUND_SECONDS}s", "--timeout", "30s"]
    command += ["-s", scratch / "post.lua", f"{url}/v1/detect", "--", scratch / "bodies.jsonl"]
    subprocess.run(command, check=True, capture_output=True)  # warm up
    totals, slowest, memory = Counter(), 0, [resident_megabytes(pid)]
    while totals["requests"] < args.requests and totals["microseconds"] < args.seconds * 1e6:
        output = subprocess.check_output(command, text=True)
        requests, microseconds, failures, p99 = map(int, output.split("TOTALS")[1].split())
        totals.update(requests=requests, microseconds=microseconds, failures=failures)
        slowest = max(slowest, p99)
        memory.append(resident_megabytes(pid))
    rate = totals["requests"] / totals["microseconds"] * 1e6
    print(
        f"{name:<10}{totals['requests']:>10,}{rate:>10,.0f}{totals['failures']:>10}"
        f"{slowest / 1000:>14.1f}   {memory[0]:.0f} / {max(memory):.0f} / {memory[-1]:.0f}"
    )
    return rate


def make_pdf(pages: list[str]) -> bytes:
    import pypdfium2
    from pypdfium2 import raw

    pdf, saved = pypdfium2.PdfDocument.new(), io.BytesIO()
    for text in pages:
        page = pdf.new_page(595, 842)
        for number, line in enumerate(textwrap.wrap(text, 90)):
            drawn = raw.FPDFPageObj_NewTextObj(pdf, b"Helvetica", 11)
            wide = ctypes.create_string_buffer(f"{line}\0".encode("utf-16-le"))
            raw.FPDFText_SetText(drawn, ctypes.cast(wide, raw.FPDF_WIDESTRING))
            raw.FPDFPageObj_Transform(drawn, 1, 0, 0, 1, 50, 790 - 14 * number)
            raw.FPDFPage_InsertObject(page, drawn)
        page.gen_content()
    pdf.save(saved)
    return saved.getvalue()


def upload_beside_pages(url: str, route: str, pdf: bytes, page: str) -> None:
    """Time one upload, and the slowest of the one-page requests sent meanwhile."""
    waits = []
    with httpx.Client(trust_env=False, timeout=120) as client, ThreadPoolExecutor(1) as thread:
        upload = thread.submit(client.post, url + route, files={"files": ("book.pdf", pdf)})
        while not (waits and upload.done()):
            reply = client.post(f"{url}/v1/detect", json={"text": page}).raise_for_status()
            waits.append(reply.elapsed.total_seconds())
            time.sleep(0.01)
    reply = upload.result().raise_for_status()
    if re.search(r'verdict\W+error"', reply.text):  # in JSON and in a page's class alike
        sys.exit("the PDF was not checked")
    print(
        f"300-page PDF to {route}: {reply.elapsed.total_seconds():.2f} s; "
        f"slowest of {len(waits)} pages sent meanwhile: {max(waits) * 1000:.0f} ms"
    )


def texts(path: Path) -> list[str]:
    return [json.loads(line)["text"] for line in path.read_bytes().splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/ and marked/")
    parser.add_argument("--peers", type=Path, help="a folder with vLLM's wheel unpacked")
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--seconds", type=int, default=120, help="the most for each server")
    parser.add_argument("--connections", type=int, default=32)
    parser.add_argument("--marked", type=float, default=0.1, help="the fraction of marked pages")
    parser.add_argument("--serve-vllm", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve_vllm:
        return serve_vllm(args.peers)

    from pivotmark import Key

    kinds = ("book", "news", "speech", "long")
    prose = "\n\n".join(t for kind in kinds for t in texts(args.data / "human" / f"{kind}.jsonl"))
    human = [prose[start : start + PAGE] for start in range(0, len(prose) - PAGE, PAGE)]
    human = list(islice(cycle(human), 300))
    answers = cycle(texts(args.data / "marked" / "dev_t07.jsonl"))
    pages = [
        f"{next(answers)}\n\n{page}"[:PAGE] if number % 100 < args.marked * 100 else page
        for number, page in enumerate(human)
    ]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "post.lua").write_text(WRK_SCRIPT)
        (scratch / "bodies.jsonl").write_text("\n".join(json.dumps({"text": p}) for p in pages))
        Key.from_engine("vllm", ENGINE_SETTINGS, tokenizer=TOKENIZER).save(scratch / "key.json")

        print("server      requests  a second  failures  worst p99 ms   MB first / most / last")
        if args.peers:
            with started("-m", __spec__.name, args.data, "--peers", args.peers, "--serve-vllm") as (
                url,
                pid,
            ):
                theirs = load("vLLM", url, pid, scratch, args)
        serve = ("-m", "pivotmark", "serve", "--key", scratch / "key.json", "--port", 0)
        with started(*serve) as (url, pid):
            ours = load("pivotmark", url, pid, scratch, args)
            if args.peers:
                print(f"ratio: {ours / theirs:.1f}x")
            pdf = make_pdf(human)
            for route in ("/v1/detect/files", "/v1/report"):
                upload_beside_pages(url, route, pdf, pages[-1])


if __name__ == "__main__":
    main()
