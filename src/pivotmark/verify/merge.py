"""One result from those of a document's readings and keys, each of which has paid its share."""

from pivotmark.verify.result import Result


def merged(candidates: list[Result]) -> Result:
    """`candidates` starts with the text as given."""
    long_enough = [result for result in candidates if result.verdict != "too_short"]
    best = min(long_enough or candidates, key=lambda result: result.log10_pvalue or 0.0)
    if best.detected:
        return best
    # No reading or key stood out, so none is named.
    plain = (long_enough or candidates)[0]
    plain.log10_pvalue, plain.decided_by = best.log10_pvalue, best.decided_by
    if any(result.key_id != plain.key_id for result in candidates):
        plain.key = plain.key_id = plain.device = None
    return plain
