"""The proxy beside the llama-server behind it, in one run. llama-server must be on the PATH.

python -m benchmarks.speed.proxy            tokens a second, first token, own time (five minutes)
python -m benchmarks.speed.proxy --memory   memory over 10,000 requests (three minutes)
"""

import argparse
import asyncio
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import aclosing, contextmanager, suppress
from pathlib import Path

from pivotmark import Key
from pivotmark.upstream.client import Client, UpstreamError
from pivotmark.upstream.openai_api import CHAT
from tests.servers import llama_server

STREAMS = 8
SHORT = "Write a long story about a fox."
LONG = "".join(f"On day {n} the fox walked by the river. " for n in range(314)) + SHORT
# The prompt, the streams, and the tokens of each.
CASES = [(SHORT, 1, 128), (SHORT, STREAMS, 40), (LONG, 1, 64), (LONG, STREAMS, 16)]


@contextmanager
def proxy_for(upstream):
    command = [sys.executable, "-m", "pivotmark", "proxy", "--upstream", upstream, "--port", "0"]
    variables = os.environ | {"PIVOTMARK_KEY": Key.new().to_json()}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0], process.pid
        finally:
            process.terminate()


def cpu_seconds(pid):
    """Of the main thread, in which the event loop or the model runs. Linux only."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def megabytes(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1e3


def request(prompt, tokens, **more):
    messages = [{"role": "user", "content": prompt}]
    return {"messages": messages, "max_tokens": tokens, "ignore_eos": True} | more


async def stream(client, prompt, tokens):
    """The seconds until the first text."""
    start, first = time.perf_counter(), None
    async for chunk in client.events(CHAT, request(prompt, tokens, stream=True)):
        if first is None and chunk["choices"][0]["delta"].get("content"):
            first = time.perf_counter() - start
    return first or time.perf_counter() - start


async def read_into_every_slot(direct, prompt):
    """Read the prompt once, so that only writing is timed. Gives its length in tokens."""
    reply = await direct.call(CHAT, request(prompt, 1, id_slot=0))
    for slot in range(STREAMS):
        action = "restore" if slot else "save"
        await direct.call(f"/slots/{slot}?action={action}", {"filename": "prompt"})
    return reply["usage"]["prompt_tokens"]


async def speed(direct, proxied, server_pid, proxy_pid, rounds):
    print(
        "| prompt | streams | direct, tokens/s | proxied | share | by the server's CPU time", end=""
    )
    print(" | first token later, ms | own time, ms a token |\n|--:|--:|--:|--:|--:|--:|--:|--:|")
    for prompt, streams, tokens in CASES:
        read = await read_into_every_slot(direct, prompt)
        wall, served, own = {direct: 0.0, proxied: 0.0}, {direct: 0.0, proxied: 0.0}, 0.0
        for turn in range(rounds):
            for client in (proxied, direct) if turn % 2 else (direct, proxied):
                start = time.perf_counter(), cpu_seconds(server_pid), cpu_seconds(proxy_pid)
                await asyncio.gather(*(stream(client, prompt, tokens) for _ in range(streams)))
                wall[client] += time.perf_counter() - start[0]
                served[client] += cpu_seconds(server_pid) - start[1]
                own += (cpu_seconds(proxy_pid) - start[2]) * (client is proxied)
        later = ""
        if streams == 1:
            gaps = [
                await stream(proxied, prompt, 1) - await stream(direct, prompt, 1)
                for _ in range(15)
            ]
            later = f"{statistics.median(gaps) * 1e3:.1f}"
        total = rounds * streams * tokens
        print(
            f"| {read:,} | {streams} | {total / wall[direct]:.1f} | {total / wall[proxied]:.1f} "
            f"| {wall[direct] / wall[proxied]:.0%} | {served[direct] / served[proxied]:.0%} "
            f"| {later} | {own / total * 1e3:.2f} |",
            flush=True,
        )


async def memory(proxied, proxy_pid, count):
    """Of every hundred requests, one is long, one is left midway and one is refused."""

    async def one(number):
        if number % 100 == 0:
            await stream(proxied, f"{SHORT} It is number {number}.", 24)
        elif number % 100 == 1:
            async with aclosing(proxied.events(CHAT, request(SHORT, 99, stream=True))) as chunks:
                await anext(chunks)
        elif number % 100 == 2:
            with suppress(UpstreamError):
                await proxied.call(CHAT, request(SHORT, 1, temperature=0))
        else:
            await proxied.call(CHAT, request(SHORT, 1, stream=False))

    print("| requests | resident memory, MB |\n|--:|--:|")
    for done in range(STREAMS, count + 1, STREAMS):
        await asyncio.gather(*map(one, range(done - STREAMS, done)))
        if done % 1000 == 0:
            print(f"| {done:,} | {megabytes(proxy_pid):.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a GGUF file; by default SmolLM2-135M-Instruct")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--memory", type=int, nargs="?", const=10_000, metavar="REQUESTS")
    options = parser.parse_args()
    slots = ("-np", STREAMS, "-c", STREAMS * 4352, "--no-cache-idle-slots")
    with (
        tempfile.TemporaryDirectory() as saved,
        llama_server(*slots, "--slot-save-path", saved, model=options.model) as (upstream, server),
        proxy_for(upstream) as (url, pid),
    ):
        direct, proxied = Client(upstream, timeout=300), Client(url, timeout=300)
        if options.memory:
            asyncio.run(memory(proxied, pid, options.memory))
        else:
            asyncio.run(speed(direct, proxied, server.pid, pid, options.rounds))


if __name__ == "__main__":
    main()
