"""`pivotmark watch`: a growing stream in, an alarm out as soon as the mark shows."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from pivotmark.cli.detect import SOME_NOT_CHECKED
from pivotmark.cli.options import DEFAULT_ALPHA, AlphaOption, ColumnOption, KeysOption

if TYPE_CHECKING:
    from pivotmark.documents.document import Unread
    from pivotmark.verify.result import Alarm, Result
    from pivotmark.verify.verifier import Verifier

INTERRUPTED = 130
_MOST_UNREAD = 10
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def watch(
    key: KeysOption = None,
    source: Annotated[
        str,
        typer.Argument(
            metavar="[FILE]",
            help="Text, JSON Lines or a chat API's stream, to follow as it grows until Ctrl-C; "
            "other formats are read once. Without it, or with -, standard input is read.",
            show_default=False,
        ),
    ] = "-",
    column: ColumnOption = None,
    alpha: AlphaOption = DEFAULT_ALPHA,
    stop: Annotated[bool, typer.Option("--stop", help="Stop at the first alarm.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON for each alarm and at the end.")
    ] = False,
) -> None:
    """Watch a growing stream, and raise an alarm as soon as the watermark shows."""
    from pivotmark.documents.arriving import arrivals
    from pivotmark.documents.columns import Columns
    from pivotmark.documents.document import Unread
    from pivotmark.keys.key import load_keys
    from pivotmark.verify.verifier import Verifier

    verifier = Verifier(load_keys(key), alpha=alpha)
    stream, name = verifier.stream(), verifier.guard.name(source)
    if verifier.reads_meaning:
        print(
            "pivotmark: only the mark on words is watched; `detect` also finds the one on meaning",
            file=sys.stderr,
        )
    told: set[Alarm] = set()
    unread: list[Unread] = []
    ending, full = "end", False

    def tell_alarms(result: "Result") -> None:
        for alarm in result.alarms:
            if alarm not in told:
                told.add(alarm)
                _print_json("alarm", name, result) if as_json else _print_alarm(alarm, result)

    try:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.default_int_handler)
        for chunk in arrivals(source, Columns.of(column)):
            if isinstance(chunk, Unread):
                unread.append(replace(chunk, what=verifier.guard.message(chunk.what)))
                # A log may run for days, so only a few are kept, the weightiest first.
                unread.sort(key=lambda part: not part.could_hold_the_text)
                del unread[_MOST_UNREAD:]
                continue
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
        result = _with_unread(stream.finish(), unread)
        tell_alarms(result)
        _print_json(ending, name, result) if as_json else _print_verdict(name, result, verifier)
    if ending == "interrupted":
        raise typer.Exit(INTERRUPTED)
    if result.verdict == "error":
        raise typer.Exit(SOME_NOT_CHECKED)


def _with_unread(result: "Result", unread: list["Unread"]) -> "Result":
    from pivotmark.documents.document import Document
    from pivotmark.verify.decide import unread_error
    from pivotmark.verify.result import Result

    names = tuple(part.what for part in unread)
    if not result.detected and (error := unread_error(Document(unread=unread))):
        return Result(None, "error", error=error, unread=names)
    return replace(result, unread=names)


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


def _print_alarm(alarm: "Alarm", result: "Result") -> None:
    from pivotmark.report.escaping import printable

    place = f"{result.unit or 'token'} {alarm.token:,} (character {alarm.character:,})"
    print(printable(f"Alarm at {place}: the mark of key {alarm.key}"), flush=True)


def _print_verdict(source: str, result: "Result", verifier: "Verifier") -> None:
    from pivotmark.documents.document import Document
    from pivotmark.report.terminal import show

    show(
        [(Document(), replace(result, id="standard input" if source == "-" else source))], verifier
    )
