"""What locating says: which passages, how much of the text, and how much survived editing."""

from typing import Annotated, NamedTuple


class Passage(NamedTuple):
    """A stretch that holds marked text."""

    start: Annotated[int, "In characters of the text as given, or in tokens for ids."]
    end: Annotated[int, "The first place after the passage."]
    log10_pvalue: Annotated[float, "It allows for the search among all stretches."]
    key: Annotated[str | None, "The name of the key whose mark it holds."] = None
    page: Annotated[int | None, "The page of a PDF on which it starts."] = None


class Span(NamedTuple):
    """A stretch of a document."""

    start: Annotated[int, "In characters of the text as given, or in tokens for ids."]
    end: Annotated[int, "The first place after it."]


class Share(NamedTuple):
    """A marked fraction, with its 95% interval."""

    estimate: Annotated[float, "From 0 to 1."]
    low: Annotated[float, "The lower end of the 95% interval."]
    high: Annotated[float, "The upper end."]


class Intact(NamedTuple):
    """The fraction of the passages' mark that survived editing."""

    low: Annotated[float, "A lower bound: an untouched text can have a low one."]
    estimate: Annotated[float | None, "Only with a reference sample of marked text."] = None
    high: Annotated[float | None, "Only with a reference sample."] = None
