import json

import huggingface_hub
import pytest
import tokenizers

from pivotmark import Key, PivotmarkError
from pivotmark.units.tokens import Tokenizer

NAME, FIRST, SECOND = "someone/model", "1" * 40, "2" * 40
TEXT = "the cat <think> sat on the mat"


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Puts a revision of a small tokenizer into a hub cache of the test's own, as its newest."""
    repository = tmp_path / "models--someone--model"
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("PIVOTMARK_CACHE", str(tmp_path / "cache"))

    def download(name, filename, revision):
        path = repository / "snapshots" / str(revision) / filename
        return path.with_suffix(".remote").replace(path)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)

    def publish(revision, corpus=TEXT, added=()):
        tokenizer = tokenizers.ByteLevelBPETokenizer()
        tokenizer.train_from_iterator([corpus] * 3, vocab_size=262, show_progress=False)
        tokenizer.add_special_tokens(list(added))
        (folder := repository / "snapshots" / revision).mkdir(parents=True)
        tokenizer.save(str(folder / "tokenizer.json"))
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text(revision)
        return folder / "tokenizer.json"

    return publish


def ids_under(key):
    return Tokenizer.of(Key.from_json(key.to_json()).vocabulary).encode([TEXT]).ids.tolist()


def test_the_recorded_revision_is_fetched_when_the_newest_differs(publish):
    first = publish(FIRST)
    expected = ids_under(key := Key.new(NAME))
    assert key.describe()["revision"] == FIRST
    publish(SECOND, corpus="dogs bark loudly")
    first.replace(first.with_suffix(".remote"))
    assert ids_under(key) == expected
    with pytest.raises(PivotmarkError, match="differs"):
        key.require_model(NAME)


def test_a_token_added_upstream_does_not_stop_a_key_without_a_revision(publish):
    first = publish(FIRST)
    expected = ids_under(key := Key.new(NAME))
    content = json.loads(key.to_json())
    content["unit"]["revision"] = None
    publish(SECOND, added=["<think>"])
    first.unlink()
    assert ids_under(Key.from_json(json.dumps(content))) == expected != ids_under(Key.new(NAME))
    key.require_model(NAME)
