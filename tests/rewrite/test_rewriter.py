from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from every_scheme import CASES, key_of
from marking import SMOLLM, marked_words, numbered_key, word_key

from pivotmark import Verifier
from pivotmark.rewrite import search
from pivotmark.rewrite.edits import edited
from pivotmark.rewrite.manuscript import Manuscript
from pivotmark.rewrite.offers import offers
from pivotmark.rewrite.rewriter import Effort, Rewriter
from pivotmark.rewrite.strength import strengths


def judge(similarity=0.95, entailment=0.95):
    return lambda original, text: SimpleNamespace(similarity=similarity, entailment=entailment)


def rewritten(key, text, reword, compare=None, attempts=1):
    rewriter = Rewriter(key, lambda s: [reword(s)], compare or judge(), Effort(attempts))
    return rewriter.rewrite(Manuscript(text))


@pytest.mark.parametrize("make", [word_key, numbered_key])
def test_the_result_is_detected_and_the_verdict_is_the_verifier_s(make, prose, reword):
    key, text = make(0), f"# The huge title\n\n{prose}\n\n```\nThe huge code\n```\n"
    done = rewritten(key, text, reword)
    assert done.text == text.replace(prose, " ".join(part.text for part in done.parts))
    assert done.result.detected
    assert done.result == Verifier(key).check(done.text)
    assert not Verifier(key, alpha=0.01).check(text).detected


def test_other_keys_detect_it_no_more_often_than_the_level(prose, reword):
    texts = [rewritten(word_key(number), prose, reword).text for number in range(2)]
    verifiers = (Verifier(word_key(number)) for number in range(2, 402))
    logs = np.array([r.log10_pvalue for each in verifiers for r in each.check_many(texts)])
    assert (logs <= -1).mean() < 0.13
    assert (logs <= -2).mean() < 0.022
    assert (logs <= -4).sum() <= 1  # of 800; chance gives more once in 300 times


@pytest.mark.parametrize("make", [word_key, numbered_key])
def test_the_search_finds_the_best_of_all_combinations(make, reword):
    original = "The huge mill doctors often assist the brave farm stories."
    edits = [e for e, fault in offers(original, [reword(original)], False).items() if not fault]
    places = [
        [None, *(e for e in edits if e.start == at)] for at in sorted({e.start for e in edits})
    ]
    paths = [tuple(filter(None, each)) for each in product(*places)]
    assert len(paths) > 200
    for key in map(make, range(5)):
        batch = key.unit.encode([f"So it was. {edited(original, p)} And so on." for p in paths])
        worth = strengths(key.scheme, batch) - search._PRICE * np.array(list(map(len, paths)))
        found = search.best_edits(key, original, edits, "So it was. ", " And so on.")
        assert worth[paths.index(found)] == pytest.approx(worth.max())


def test_a_payload_is_carried(prose, reword):
    key = word_key(0, "payload", payload_bits=4).with_payload(9)
    assert rewritten(key, prose, reword).result.payload.value == 9


@pytest.mark.parametrize("case", CASES)
def test_every_scheme_can_weigh_an_edit(case, prose, reword):
    done = rewritten(key_of(case, SMOLLM), prose[: prose.index(".", 150) + 1], reword)
    assert any(part.edits for part in done.parts)


@pytest.mark.parametrize(
    ("compare", "reason"),
    [(judge(similarity=0.8), "meaning"), (judge(entailment=0.8), "entailment")],
)
def test_what_cannot_be_done_faithfully_stays(prose, reword, compare, reason):
    done = rewritten(word_key(0), prose, reword, compare, attempts=2)
    assert (done.text, done.result.verdict) == (prose, "not_detected")
    assert {part.attempts[0] for part in done.parts} - {"no stronger"} == {reason}
    assert done.to_dict()["similarity"] is None


def test_only_the_edit_that_spoils_a_winner_is_dropped(prose, reword):
    asked = []

    def compare(original, text):
        asked.append((original, text))
        return SimpleNamespace(similarity=0.95, entailment=float("valiant" not in text))

    assert "valiant" in rewritten(word_key(0), prose, reword).text
    done = rewritten(word_key(0), prose, reword, compare, attempts=3)
    assert "valiant" not in done.text
    assert done.result.detected
    assert len(asked) == len(set(asked)) < 3 * len(done.parts)


def test_failures_are_tried_again_until_the_mark_is_ample(prose, reword):
    seen = set()

    def second_time(sentence):
        return reword(sentence) if sentence in seen else seen.add(sentence) or "Sure!"

    done = rewritten(word_key(0), prose, second_time, attempts=5)
    assert ["shape", "kept"] in [part.attempts for part in done.parts]
    assert max(len(part.attempts) for part in done.parts) == 2


def test_marked_text_and_secrets_are_shown_to_no_model():
    key = word_key(0)
    marked = marked_words(key, 60).replace(".", "")
    text = f"{marked}\n\nSo we often hide {key.secret_values()[0]} in a huge pot by a tree."
    done = rewritten(key, text, pytest.fail)
    assert (done.text, [part.attempts for part in done.parts]) == (text, [[], []])
