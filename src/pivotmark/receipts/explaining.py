"""What a receipt that holds shows, for a reader without statistics."""

import datetime
import math
from collections.abc import Iterator
from typing import Any

from pivotmark.receipts.checking import Receipt
from pivotmark.report import wording

Line = tuple[str, str]


def explained(receipt: Receipt) -> Iterator[Line]:
    """Labels and sentences. They quote the receipt, so escape them for where they are shown."""
    claims = receipt.claims
    detector, result, content = claims["detector"], claims["result"], claims["content"]
    time = datetime.datetime.fromtimestamp(claims["iat"], datetime.UTC)
    yield "Signed by", f"{claims['iss']} (signer {receipt.signer_id})"
    yield "Checked", f"{time:%Y-%m-%d %H:%M:%S} UTC by the signer's own clock"
    yield "Detector", f"{detector['name']} {detector['version']}"
    about = [] if result.get("id") is None else [str(result["id"])]
    about += [f"{part} {content[part]}" for part in ("row", "column") if part in content]
    if about:
        yield "About", f"{', '.join(about)} (as whoever sent it named it)"
    yield (
        "Document",
        receipt.document or "Not compared. Give the document to see if it is this one.",
    )
    yield from _verdict(result, claims["settings"]["alpha"])
    if sources := claims["settings"]["excluded"]:
        names = ", ".join(source["name"] or "a supplied text" for source in sources)
        yield "Left out", f"Whatever the document quotes from: {names}."
    yield "Key", _key(claims["keys"], receipt.committed)


def _verdict(result: dict[str, Any], alpha: float) -> Iterator[Line]:
    verdict = result["verdict"]
    said = wording.VERDICT_NAMES[verdict]
    if verdict in ("detected", "not_detected") and result.get("log10_pvalue") is not None:
        said += f" (p = {wording.probability(result['log10_pvalue'])})"
    yield "Verdict", f"{said}: {result['error']}" if "error" in result else f"{said}."
    if verdict == "detected":
        rate = wording.one_in(math.log10(alpha))
        yield "Meaning", f"At most {rate} unmarked texts get this verdict. {wording.NOT_AUTHORSHIP}"
        if share := result.get("share"):
            yield "Share", f"Marked passages make up {wording.percent(share['estimate'])} of it."
        for caution in wording.cautions(*map(result.get, ("layer", "key_status", "forgery"))):
            yield "Caution", caution
    elif verdict == "not_detected":
        yield (
            "Meaning",
            "The signer's mark was not found. That does not show that a person wrote it.",
        )
    if own := result.get("own"):
        others = wording.counted(result["shared_with"], "other document")
        rest = wording.VERDICT_NAMES[own["verdict"]].lower()
        flagged = "" if result["flagged"] else " It is not flagged."
        yield (
            "Shared",
            f"Evidence lies in text shared with {others}. Its own text: {rest}.{flagged}",
        )
    if unread := result.get("unread"):
        yield "Not read", "; ".join(unread)


def _key(keys: dict[str, Any], committed: int | None) -> str:
    if committed is not None:
        which = "The key has the commitment that you gave"
        if keys["count"] > 1:
            which = f"Of {keys['count']:,} keys tried, {committed:,} matched a commitment you gave"
        return (
            f"{which}. If that was published before the text was seen, the key was fixed in time."
        )
    named = [keys["detected_by"]] if "detected_by" in keys else keys.get("commitments")
    if named is not None and not any(named):
        return "It names no commitment, so it cannot show that the key was fixed before the text."
    listed = ", ".join(named) if named else f"{keys['committed']:,} of them together"
    return f"Commitment {listed}. Not compared with a published one: --commitment does that."
