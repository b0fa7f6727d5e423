from itertools import pairwise, product
from types import SimpleNamespace

import numpy as np
import pytest
from every_scheme import CASES, key_of
from marking import SMOLLM, marked_words, numbered_key, word_key

from pivotmark import Key, Verifier
from pivotmark.rewrite import search
from pivotmark.rewrite.edits import edited
from pivotmark.rewrite.manuscript import Manuscript
from pivotmark.rewrite.offers import offers
from pivotmark.rewrite.rewriter import Effort, Judges, Rewriter
from pivotmark.rewrite.strength import strengths


def judge(similarity=0.95, entailment=0.95):
    return lambda original, text: SimpleNamespace(similarity=similarity, entailment=entailment)


@pytest.fixture
def rewritten(weigh, reword, monkeypatch):
    monkeypatch.setattr(search, "_BEAM", 32)

    def rewritten(key, text, reword=reword, compare=None, weigh=weigh, **effort):
        judges = Judges(weigh, compare or judge())
        rewriter = Rewriter(key, Manuscript(text), judges, Effort(**{"attempts": 1} | effort))
        return rewriter.rewrite(lambda sentence: [reword(sentence)])

    return rewritten


@pytest.mark.parametrize(("make", "layer"), [(word_key, "seals"), (numbered_key, None)])
def test_the_result_is_detected_and_the_verdict_is_the_verifier_s(make, layer, prose, rewritten):
    key, text = make(0), f"# The huge title\n\n{prose}\n\n```\nThe huge code\n```\n"
    done = rewritten(key, text)
    assert done.text == text.replace(prose, " ".join(part.text for part in done.parts))
    assert (done.result.detected, done.result.layer) == (True, layer)
    assert done.result == Verifier(key).check(done.text)
    assert not Verifier(key, alpha=0.01).check(text).detected


def test_other_keys_detect_it_no_more_often_than_the_level(prose, rewritten):
    texts = [rewritten(word_key(number), prose).text for number in range(2)]
    verifiers = (Verifier(word_key(number)) for number in range(2, 402))
    logs = np.array([r.log10_pvalue for each in verifiers for r in each.check_many(texts)])
    assert (logs <= -1).mean() < 0.13
    assert (logs <= -2).mean() < 0.022
    assert (logs <= -4).sum() <= 1  # of 800; chance gives more once in 300 times


@pytest.mark.parametrize("make", [word_key, numbered_key, lambda n: word_key(n).seals])
def test_the_search_finds_the_best_of_all_combinations(make, reword):
    text = "So it was. The huge mill doctors often assist the brave farm stories. And so on."
    edits = [e for e, offer in offers(text).items() if offer.kind == "any sense" or offer.votes]
    edits += [e for e, offer in offers(text, [reword(text)]).items() if offer.votes]
    prices = {edit: 0.1 + 0.01 * index for index, edit in enumerate(edits)}
    starts = sorted({edit.start for edit in prices})
    places = [[None, *(e for e in prices if e.start == at)] for at in starts]
    paths = [list(filter(None, each)) for each in product(*places)]
    paths = [p for p in paths if all(a.end + 2 < b.start for a, b in pairwise(p))]
    assert len(paths) > 100
    for key in map(make, range(5)):
        worth = strengths(key, [edited(text, path) for path in paths])
        worth -= [sum(map(prices.get, path)) for path in paths]
        assert worth[paths.index(search.best_edits(key, text, prices))] == pytest.approx(
            worth.max()
        )


def test_a_long_stretch_without_edits_is_read_once_and_not_for_each_path(prose, monkeypatch):
    read, text = [], f"{prose[:400]} {'x y z ' * 50_000}"
    prices = dict.fromkeys(offers(prose[:400]), 0.1)

    def counted(key, texts):
        read.extend(len(each) for each in texts if len(each) > 10_000)
        return strengths(key, texts)

    monkeypatch.setattr(search, "strengths", counted)
    assert search.best_edits(word_key(0).seals, text, prices)
    assert len(read) == 2


def test_a_payload_is_carried(prose, rewritten):
    key = word_key(0, "payload", payload_bits=4).with_payload(9)
    assert rewritten(key, prose).result.payload.value == 9


def test_a_key_on_meaning_leaves_the_seals_of_its_words():
    secret = {"secret": word_key(0).secret_values()[0]}
    texts = [marked_words(word_key(1), 100)]
    on_meaning = Key.new(scheme="meaning", settings=secret)
    assert strengths(on_meaning.seals, texts) == strengths(word_key(0).seals, texts)


@pytest.mark.parametrize("case", CASES)
def test_every_scheme_can_weigh_an_edit(case, prose, rewritten):
    done = rewritten(key_of(case, SMOLLM), prose[: prose.index(".", 300) + 1])
    assert any(part.edits for part in done.parts)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"compare": judge(similarity=0.8)}, "meaning"),
        ({"compare": judge(entailment=0.8)}, "entailment"),
        ({"most_risk": 0.01}, "risk"),
    ],
)
def test_what_cannot_be_done_faithfully_stays(prose, rewritten, settings, reason):
    done = rewritten(word_key(0), prose, **settings)
    assert (done.text, done.result.verdict) == (prose, "not_detected")
    assert {part.attempts[0] for part in done.parts} - {"no stronger"} == {reason}
    assert done.to_dict()["similarity"] is None


def test_the_safer_edits_come_first(prose, rewritten):
    def weigh(before, original, offered):
        return np.array([0.09 if edit.new[0] < "m" else 0.01 for edit in offered])

    edits = [e for part in rewritten(word_key(0), prose, weigh=weigh).parts for e in part.edits]
    assert np.mean([edit.new[0] < "m" for edit in edits]) < 0.15


def test_only_the_edit_that_spoils_a_winner_is_dropped(prose, rewritten):
    asked, key = [], word_key(0)
    spoiler = next(e.new for part in rewritten(key, prose).parts for e in part.edits)

    def compare(original, text):
        asked.append((original, text))
        follows = text.count(spoiler) == original.count(spoiler)
        return SimpleNamespace(similarity=0.95, entailment=float(follows))

    done = rewritten(key, prose, compare=compare)
    assert done.text.count(spoiler) == prose.count(spoiler)
    assert done.result.detected
    assert len(asked) == len(set(asked))


def test_a_model_is_asked_again_until_the_mark_is_ample(prose, reword, rewritten):
    seen = set()

    def second_time(sentence):
        return reword(sentence) if sentence in seen else seen.add(sentence) or "Sure!"

    def weigh(before, original, offered):
        return np.array([0.01 if offer.votes else 1 for offer in offered.values()])

    done = rewritten(word_key(0), prose, second_time, weigh=weigh, attempts=5)
    assert ["risk", "kept"] in [part.attempts for part in done.parts]
    assert max(len(part.attempts) for part in done.parts) == 2


def test_marked_text_and_secrets_are_shown_to_no_model(prose, rewritten):
    key = word_key(0)
    hidden = f"So we often hide {key.secret_values()[0]} in a huge pot by a tree."
    for text in (marked_words(key, 60), rewritten(key, prose).text, hidden):
        done = rewritten(key, text, pytest.fail, weigh=pytest.fail)
        assert done.text == text
        assert done.parts
        assert not any(part.attempts for part in done.parts)
