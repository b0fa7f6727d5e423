"""The results that count among a document's readings and keys, each of which has paid its share."""

from pivotmark.verify.result import Result


def merged(candidates: list[Result], *, several_keys: bool) -> list[Result]:
    """Each detected key's best reading, the strongest first; or else one result for them all.

    `candidates` starts with the text as given.
    """
    long_enough = [result for result in candidates if result.verdict != "too_short"] or candidates
    ranked = sorted(long_enough, key=lambda result: result.log10_pvalue or 0.0)
    by_key: dict[str | None, Result] = {}
    for result in ranked:
        if result.detected:
            by_key.setdefault(result.key, result)
    if by_key:
        return list(by_key.values())
    # No reading or key stood out, so none is named.
    plain, best = long_enough[0], ranked[0]
    plain.log10_pvalue, plain.decided_by = best.log10_pvalue, best.decided_by
    if several_keys:
        plain.key = plain.key_id = plain.device = None
    return [plain]
