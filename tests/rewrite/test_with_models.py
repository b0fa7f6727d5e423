import pytest
from marking import SMOLLM

from pivotmark import PivotmarkError
from pivotmark.rewrite.defaults import EMBEDDING_MODEL, ENTAILMENT_MODEL
from pivotmark.rewrite.meaning import MeaningCheck
from pivotmark.rewrite.offers import offers
from pivotmark.rewrite.wordings import wordings_from

FLOOD = "The river rose through the night and by morning it had covered the lower fields."


@pytest.fixture(scope="module")
def meaning():
    return MeaningCheck(EMBEDDING_MODEL, ENTAILMENT_MODEL)


def test_a_local_model_supplies_wordings_that_line_up():
    sentence = "The big firm often needed help to finish the work."
    wordings = wordings_from(SMOLLM, None)(sentence)
    assert len(wordings) == 8
    assert offers(sentence, wordings, loose=True)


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
