import re

import pytest
from marking import SMOLLM, numbered_key
from typer.testing import CliRunner

from pivotmark import Key, PivotmarkError, Verifier
from pivotmark.cli.app import app
from pivotmark.cli.rewrite import EMBEDDING_MODEL, ENTAILMENT_MODEL
from pivotmark.rewrite.meaning import Meaning
from pivotmark.rewrite.search import Search

FLOOD = "The river rose through the night and by morning it had covered the lower fields."
PARTS = [
    f"{FLOOD} The farmers moved their animals up the hill and waited for the water to fall.",
    "The council met in Leeds to discuss the new library, but the members could not agree on a "
    "site, so they put the decision off for 3 weeks.",
    "Good bread needs very little yeast and a great deal of time, because a slow rise gives the "
    "dough a deeper taste and a crust that stays crisp.",
    "Many people find it hard to sleep in summer, when the evenings are long and the rooms stay "
    "warm until very late.",
    "The old bridge was closed for repairs last month, so drivers now have to take a much longer "
    "road to reach the town.",
    "Children often learn a new language quickly, because they are not afraid to make mistakes "
    "in front of other people.",
]


@pytest.fixture(scope="module")
def meaning():
    return Meaning(EMBEDDING_MODEL, ENTAILMENT_MODEL)


def test_a_rewritten_text_is_detected_at_the_default_level_under_its_key_alone(key, key_path):
    """So small a model finds few wordings that are entailed, so that check is left out."""
    lenient = ["--entailment-model", "none", "--min-similarity", "0.6", "--attempts", "2"]
    original = "\n\n".join(PARTS)
    call = ["rewrite", "--key", str(key_path), "--model", SMOLLM, *lenient, "-"]
    text = CliRunner().invoke(app, call, original, catch_exceptions=False).stdout
    assert Verifier(key).check(text).detected
    assert not Verifier(key, alpha=0.01).check(original).detected
    assert not Verifier(numbered_key(1), alpha=0.01).check(text).detected
    assert re.search("Leeds.*3", text.split("\n\n")[1])


def test_a_base_model_is_refused():
    with pytest.raises(PivotmarkError, match="instruction-tuned"):
        Search("distilgpt2", Key.new("gpt2"))


def test_the_embedding_tells_a_paraphrase_from_an_addition(meaning):
    near = "Overnight the river kept rising, and the lower fields were flooded by morning."
    other = "Interest rates are expected to fall."
    same, paraphrase, unrelated, longer = (
        meaning.compare(FLOOD, text) for text in (FLOOD, near, other, f"{FLOOD} {other}")
    )
    assert same.whole == pytest.approx(1, abs=1e-5)
    assert unrelated.whole < 0.3 < 0.8 < paraphrase.whole
    assert longer.weakest_sentence < 0.7 < longer.whole


@pytest.mark.parametrize(
    ("old", "new", "follows"),
    [("through", "during", True), ("rose", "fell", False), ("fields", "fields and barns", False)],
)
def test_entailment_notices_what_the_embedding_does_not(meaning, old, new, follows):
    close = meaning.compare(FLOOD, FLOOD.replace(old, new))
    assert close.whole > 0.85
    assert (close.entailment > 0.5) == follows


def test_a_model_that_judges_no_entailment_is_refused():
    with pytest.raises(PivotmarkError, match="no label 'entailment'"):
        Meaning(EMBEDDING_MODEL, EMBEDDING_MODEL)
