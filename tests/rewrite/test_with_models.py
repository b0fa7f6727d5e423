import numpy as np
import pytest
from marking import SMOLLM, word_key

from pivotmark import PivotmarkError
from pivotmark.rewrite.defaults import EMBEDDING_MODEL, ENTAILMENT_MODEL, MAX_RISK
from pivotmark.rewrite.edits import edited
from pivotmark.rewrite.manuscript import Manuscript
from pivotmark.rewrite.meaning import MeaningCheck
from pivotmark.rewrite.offers import offers
from pivotmark.rewrite.rewriter import Effort, Judges, Rewriter
from pivotmark.rewrite.risk import Risks
from pivotmark.rewrite.wordings import wordings_from

FLOOD = "The river rose through the night and by morning it had covered the lower fields."
PAGE = """\
A garden pond needs less work than most people think, but it helps to begin with a good plan. Choose
a place that gets sun for about half of the day, because too much light makes the water green. Keep
it away from large trees, since their leaves fall in and their roots can damage the lining. It is
also important to make one side shallow, so that small animals are able to climb out.

When the hole is finished, remove any sharp stones and put down a layer of sand. Fill the pond
slowly, and use rain water if you have enough. You do not need to buy many plants, as they often
spread very quickly. Try to include some that grow under the surface, which help to keep the water
clear and give young frogs somewhere to hide.

Most problems appear in the first summer, and they usually go away without help. If the water turns
cloudy, wait a few weeks before you change anything. Fish may seem like an obvious choice, but they
eat almost everything else that lives there. Finally, remember that even a small pond can be
dangerous for children, and think about a fence if they are likely to visit.
"""


@pytest.fixture(scope="module")
def meaning():
    return MeaningCheck(EMBEDDING_MODEL, ENTAILMENT_MODEL)


@pytest.fixture(scope="module")
def risks():
    return Risks()


def test_a_page_is_marked_with_the_default_settings(risks, meaning):
    judges = Judges(risks, meaning.compare)
    done = Rewriter(word_key(0), Manuscript(PAGE), judges, Effort()).rewrite(None)
    assert done.result.detected
    assert sum(len(part.edits) for part in done.parts) < len(PAGE.split()) / 8


@pytest.mark.parametrize(
    ("frame", "old", "good", "bad"),
    [
        ("They {} the work on time.", "finished", "completed", "ended"),
        ("She {} a small shop in the town.", "runs", "operates", "jogs"),
        ("We {} the doctor at the station.", "saw", "spotted", "regarded"),
        ("It is {} to say what went wrong.", "hard", "difficult", "solid"),
    ],
)
def test_a_synonym_in_another_sense_is_the_greater_risk(risks, frame, old, good, bad):
    original, wordings = frame.format(old), [frame.format(good), frame.format(bad)]
    offered = {edit: offer for edit, offer in offers(original, wordings).items() if offer.votes}
    weighed = dict(zip((edit.new for edit in offered), risks("", original, offered), strict=True))
    assert weighed[bad] > max(weighed[good], MAX_RISK)


def test_branches_read_as_whole_sentences_do(risks):
    texts = [edited(FLOOD, [edit]) for edit in offers(FLOOD)]
    together = risks._fluency.changes("\n", FLOOD, texts)
    alone = np.vstack([risks._fluency.changes("\n", FLOOD, [text]) for text in texts[::2]])
    assert len(alone) > 2
    assert together[::2] == pytest.approx(alone, abs=0.6)  # by rounding, on some processors


def test_a_local_model_supplies_wordings_that_line_up():
    sentence = "The big firm often needed help to finish the work."
    wordings = wordings_from(SMOLLM, None)(sentence)
    assert len(wordings) == 8
    assert any(offer.votes for offer in offers(sentence, wordings).values())


def test_a_base_model_is_refused():
    with pytest.raises(PivotmarkError, match="instruction-tuned"):
        wordings_from("distilgpt2", None)


def test_the_embedding_tells_a_paraphrase_from_another_sentence(meaning):
    near = "Overnight the river kept rising, and the lower fields were flooded by morning."
    same, paraphrase, unrelated = (
        meaning.compare(FLOOD, text).similarity for text in (FLOOD, near, "Interest rates fell.")
    )
    assert same == pytest.approx(1, abs=1e-5)
    assert unrelated < 0.3 < 0.8 < paraphrase


@pytest.mark.parametrize(
    ("old", "new", "follows"),
    [("through", "during", True), ("rose", "fell", False), ("fields", "fields and barns", False)],
)
def test_entailment_notices_what_the_embedding_does_not(meaning, old, new, follows):
    close = meaning.compare(FLOOD, FLOOD.replace(old, new))
    assert close.similarity > 0.85
    assert (close.entailment > 0.5) == follows


def test_a_model_that_judges_no_entailment_is_refused():
    with pytest.raises(PivotmarkError, match="no label 'entailment'"):
        MeaningCheck(EMBEDDING_MODEL, EMBEDDING_MODEL)
