"""Numbers and verdicts as a reader without statistics would say them."""

import math
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from pivotmark.keys.key import Key
    from pivotmark.verify.groups import Group
    from pivotmark.verify.result import Result
    from pivotmark.verify.verifier import Verifier

REVOKED = "This key is revoked: anyone who has its secret may have forged the mark."
FORGERIES = {
    "learnt": (
        "The mark may be forged: it lies mostly in common phrases, as when someone has learnt it "
        "from other marked answers."
    ),
    "collage": (
        "The mark may be forged: it breaks off at even intervals, as in a collage of short pieces "
        "from other marked answers."
    ),
}
LAYERS = {
    "words": "the mark on words: much of the wording is as the model wrote it",
    "meaning": "the mark on meaning: the text may have been reworded or translated",
    "seals": "the seals that rewriting leaves",
}
VERDICT_NAMES = {
    "detected": "Watermark detected",
    "not_detected": "No watermark detected",
    "too_short": "Too short to tell",
    "error": "Could not be checked",
}
SHARED_ONLY = "Watermark detected only in shared text"
SHARED_CAUSES = (
    "A shared text counts as one finding. It may have been supplied, like an assignment or a "
    "template, or copied from one answer: find out where it came from."
)
NOT_AUTHORSHIP = (
    "A mark shows that a passage holds wording chosen with this key, as a model wrote or by "
    "rewording. It does not show that a model wrote every sentence there, nor who used it or why."
)
REWRITTEN = (
    "The text was marked after it was written, by changing a few words in each hundred. "
    "That does not show who first wrote it: it may have been a person."
)
UNPROVEN = (
    "A sentence with no evidence of its own may be the model's, since predictable wording takes "
    "little of the mark, or a person may have put it in."
)
_LARGE_NUMBERS = {2: "million", 3: "billion", 4: "trillion"}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def decimal(number: float) -> str:
    """Three significant digits, with no exponent."""
    return np.format_float_positional(number, precision=3, fractional=False, trim="-")


def percent(fraction: float) -> str:
    """Whole per cent, but a little is never rounded to nothing."""
    return "under 1%" if 0 < fraction < 0.005 else f"{fraction:.0%}"


def probability(log10_value: float) -> str:
    """A probability given in logs, however small."""
    if log10_value >= -4:
        return f"{10**log10_value:.2g}"
    exponent = math.floor(log10_value)
    digits, carry = f"{10 ** (log10_value - exponent):.1e}".split("e")
    return f"{digits} × {_power_of_ten(exponent + int(carry))}"


def one_in(log10_value: float) -> str:
    """A probability as "1 in 30,000", rounded so as never to overstate its rarity."""
    exponent, rest = divmod(1e-9 - log10_value, 1)  # the nudge keeps 1 in 20 from becoming 1 in 10
    thousands, zeros = divmod(int(exponent), 3)
    if thousands > max(_LARGE_NUMBERS):
        return f"1 in {_power_of_ten(int(exponent))}"
    if thousands in _LARGE_NUMBERS:
        return f"1 in {int(10**rest) * 10**zeros} {_LARGE_NUMBERS[thousands]}"
    return f"1 in {int(10**rest) * 10 ** int(exponent):,}"


def standing(result: "Result") -> str:
    """A document's label in a list."""
    return SHARED_ONLY if result.detected and not result.flagged else VERDICT_NAMES[result.verdict]


def flagged_count(documents: int, groups: int) -> str:
    """All that a run flags."""
    if not groups:
        return counted(documents, "document") if documents else "none"
    shared, whose = counted(groups, "shared text"), "its" if documents == 1 else "their"
    return f"{shared}, and {counted(documents, 'document')} on {whose} own text"


def own_text(result: "Result") -> str | None:
    """What a document that shares its evidence shows by itself."""
    if result.own is None or result.shared_with is None:
        return None
    others = counted(result.shared_with, "other document")
    pvalue = probability(result.own.log10_pvalue or 0.0)
    own = {
        "detected": f"Its own text is marked too (p = {pvalue}).",
        "not_detected": f"Its own text shows no mark (p = {pvalue}).",
        "too_short": "It has too little text of its own to tell.",
        "error": "Its own text could not all be read.",
    }
    return f"Evidence lies in text that it shares with {others}. {own[result.own.verdict]}"


def group_finding(group: "Group") -> str:
    return f"One text in {group.holders:,} documents matches the key. {SHARED_CAUSES}"


def could_be_chance(count: int, fdr: float) -> str:
    """Of flagged documents that a false-discovery rate does not cover."""
    return (
        f"Among so many documents, {count:,} of those flagged could be chance: their q-values are "
        f"above {fdr:g}. Look for other evidence before you act on them."
    )


def findings(result: "Result") -> list[str]:
    found = result.findings or {}
    return [counted(count, f"{kind.replace('_', '-')} character") for kind, count in found.items()]


def forgery(sign: str | None) -> str | None:
    return sign and f"{FORGERIES[sign]} About 1 true marked answer in 100 gets this caution too."


def cautions(layer: str | None, key_status: str | None, sign: str | None) -> list[str]:
    """What must be said wherever a detection is."""
    rewritten, revoked = layer == "seals" and REWRITTEN, key_status == "revoked" and REVOKED
    return [caution for caution in (rewritten, revoked, forgery(sign)) if caution]


def excluded(result: "Result") -> str | None:
    if not result.excluded:
        return None
    size = sum(end - start for start, end in result.excluded)
    return (
        f"{size:,} characters of supplied text, in {counted(len(result.excluded), 'place')}, were "
        "left out. The verdict and the share are about the rest."
    )


def chance_of_a_miss(result: "Result", verifier: "Verifier") -> str | None:
    """Beside "not detected": how much that is worth at this length."""
    from pivotmark.stats.testing.misses import PREDICTABLE, count_needed, miss_chance

    if result.verdict != "not_detected" or result.test != verifier.test:  # a stream has its own
        return None
    key, level = _forecast_for(result, verifier)
    if not _has_forecast(key):
        return (
            "A mark that lies in the choice among drafts is often missed in short or edited text."
        )
    marked, count = key.scheme.marked, result.scored_tokens
    ordinary = miss_chance(marked, count, level)
    said = (
        f"An unedited marked answer of this length would be missed {_how_often(ordinary)}; a very "
        "predictable one (plain facts, code, a low temperature) "
        f"{_how_often(miss_chance(marked, count, level, PREDICTABLE))}."
    )
    shortest = count_needed(marked, level, 0.5, among=count)
    if shortest < count / 2:
        said += f" A marked passage in it of under {_about(shortest, key)} would usually be missed."
    return said


def what_would_help(result: "Result", verifier: "Verifier") -> str | None:
    from pivotmark.stats.testing.misses import PREDICTABLE, miss_chance

    if result.verdict != "not_detected":
        return None
    key, level = _forecast_for(result, verifier)
    helps = ["a version from before any editing or translation"]
    if miss_chance(key.scheme.marked, result.scored_tokens, level, PREDICTABLE) > 0.05:
        helps.insert(0, "more text from the same source")
    if key.unit_kind != "letters" and verifier.assist is None:
        helps.append("an assisting model")
    return f"What would help: {'; '.join(helps)}."


def how_much_is_needed(result: "Result", verifier: "Verifier") -> str | None:
    """Beside "too short"."""
    from pivotmark.stats.testing.misses import count_needed

    if result.verdict != "too_short":
        return None
    key, level = _forecast_for(result, verifier)
    fewest = key.unit.scale.fewest_scored
    said = (
        f"{counted(result.scored_tokens, key.unit.name)} could be scored, and a verdict needs "
        f"{fewest}; the first few, and repeated wording, do not count."
    )
    layers = (layer for each in verifier.keys for layer in each.layers)
    for each in filter(_has_forecast, (key, *layers)):
        enough = _about(max(count_needed(each.scheme.marked, level, 0.1), fewest), each)
        return f"{said} To find an ordinary marked answer 9 times in 10, give {enough}."
    return said


def _has_forecast(key: "Key") -> bool:
    """The law of a marked pivot is that of sampling step by step."""
    from pivotmark.schemes.selector import Selector

    return not isinstance(key.scheme, Selector)


def _forecast_for(result: "Result", verifier: "Verifier") -> tuple["Key", float]:
    """A key of the result's unit, and the level that one key must reach."""
    layers = [layer for key in verifier.keys for layer in key.layers]
    alike = (key for key in layers if key.unit.name == (result.unit or "token"))
    return next(alike, layers[0]), verifier.alpha / len(layers)


def _about(scored: int, key: "Key") -> str:
    """A length that yields so many pivots."""
    length = scored + key.scheme.width
    said = f"about {counted(_rounded(length), key.unit.name)}"
    return (
        f"{said} ({_rounded(0.8 * length):,} English words)" if key.unit.name == "token" else said
    )


def _rounded(length: float) -> int:
    return int(float(f"{length:.2g}" if length >= 100 else f"{length:.1g}"))


def _how_often(chance: float) -> str:
    """No finer than a forecast deserves."""
    if chance < 0.02:
        return "less than 1 time in 50"
    if chance < 0.08:
        return "about 1 time in 20"
    if chance > 0.95:
        return "nearly always"
    return f"about {counted(round(10 * chance), 'time')} in 10"


def _power_of_ten(exponent: int) -> str:
    return f"10{str(exponent).translate(_SUPERSCRIPTS)}"
