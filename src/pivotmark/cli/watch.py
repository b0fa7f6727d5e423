"""`pivotmark watch`: a growing stream in, an alarm out as soon as the mark shows."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from pivotmark.cli.options import DEFAULT_ALPHA, AlphaOption, KeysOption

if TYPE_CHECKING:
    from pivotmark.verify.result import Alarm, Result

INTERRUPTED = 130
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def watch(
    key: KeysOption = None,
    source: Annotated[
        str,
        typer.Argument(
            metavar="[FILE]",
            help="A UTF-8 text file to follow as it grows, until Ctrl-C. "
            "Without it, or with -, standard input is read to its end.",
            show_default=False,
        ),
    ] = "-",
    alpha: AlphaOption = DEFAULT_ALPHA,
    stop: Annotated[bool, typer.Option("--stop", help="Stop at the first alarm.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON for each alarm and at the end.")
    ] = False,
) -> None:
    """Watch a growing stream, and raise an alarm as soon as the watermark shows."""
    from pivotmark.documents.following import follow
    from pivotmark.keys.key import load_keys
    from pivotmark.verify.verifier import Verifier

    stream = Verifier(load_keys(key), alpha=alpha).stream()
    told: set[Alarm] = set()
    ending, full = "end", False

    def tell_alarms(result: "Result") -> None:
        for alarm in result.alarms:
            if alarm not in told:
                told.add(alarm)
                _print_json("alarm", source, result) if as_json else _print_alarm(alarm)

    try:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.default_int_handler)
        for chunk in follow(source):
            with _interruption_deferred():
                result = stream.feed(chunk)
                tell_alarms(result)
            if stop and result.detected:
                break
            if result.scored_tokens > stream.capacity and not full:
                full = True
                print(
                    f"pivotmark: past {stream.capacity:,} scored tokens ever more new ones are "
                    "skipped as repeats, which delays an alarm; start a new watch",
                    file=sys.stderr,
                )
    except KeyboardInterrupt:
        ending = "interrupted"
    with _interruption_deferred():
        result = stream.finish()
        tell_alarms(result)
        _print_json(ending, source, result) if as_json else _print_verdict(source, result, alpha)
    if ending == "interrupted":
        raise typer.Exit(INTERRUPTED)


@contextmanager
def _interruption_deferred() -> Iterator[None]:
    """A chunk that was half scored would leave a result that fits no text."""
    caught = []
    handlers = [signal.signal(n, lambda number, _: caught.append(number)) for n in _STOP_SIGNALS]
    try:
        yield
    finally:
        for number, handler in zip(_STOP_SIGNALS, handlers, strict=True):
            signal.signal(number, handler)
    if caught:
        raise KeyboardInterrupt


def _print_json(event: str, source: str, result: "Result") -> None:
    print(json.dumps({"event": event} | result.to_dict() | {"id": source}), flush=True)


def _print_alarm(alarm: "Alarm") -> None:
    from pivotmark.report.escaping import printable

    place = f"token {alarm.token:,} (character {alarm.character:,})"
    print(printable(f"Alarm at {place}: the mark of key {alarm.key}"), flush=True)


def _print_verdict(source: str, result: "Result", alpha: float) -> None:
    from pivotmark.documents.document import Document
    from pivotmark.report.terminal import show

    show([(Document(), replace(result, id="standard input" if source == "-" else source))], alpha)
