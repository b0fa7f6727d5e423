import json
from pathlib import Path

import pytest
from marking import marked_words, word_key

from pivotmark import Signer, Verifier


@pytest.fixture(scope="session")
def verifier():
    return Verifier(word_key(1))


@pytest.fixture(scope="session")
def marked(verifier):
    return marked_words(verifier.keys[0], 100)


@pytest.fixture(scope="session")
def unmarked():
    return marked_words(word_key(2), 100, seed=1)


@pytest.fixture(scope="session")
def signer():
    return Signer.new("Example University")


@pytest.fixture
def office(tmp_path, monkeypatch, verifier, signer, marked, unmarked):
    """A working folder with key.json, signer.json, public.json and two essays in class/."""
    monkeypatch.chdir(tmp_path)
    verifier.keys[0].save("key.json")
    signer.save("signer.json")
    Path("public.json").write_text(json.dumps(signer.public()))
    Path("class").mkdir()
    Path("class/ada.txt").write_text(marked)
    Path("class/bo.txt").write_text(unmarked)
