"""Version 1 of the mark on meaning, against its golden vectors and its specification."""

import hashlib
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tokenizers
from scipy.special import ndtri

from pivotmark import Key, Verifier
from pivotmark.units.hub import model_file
from pivotmark.units.sentences import ENCODER
from pivotmark.units.sentences.encoder import CENTRE, Encoder
from pivotmark.units.sentences.split import sentence_starts, sentences_of

DATA = Path(__file__).parents[1] / "data/meaning"
GOLDEN = json.loads((DATA / "vectors.json").read_text("utf-8"))
KEY = Key.new(scheme="meaning", settings={"secret": GOLDEN["secret"]})


def test_the_golden_vectors():
    assert hashlib.sha256(CENTRE.read_bytes()).hexdigest() == GOLDEN["centre"]
    assert sentences_of(GOLDEN["text"]) == GOLDEN["sentences"]
    normals = ndtri(Verifier(KEY).evidence([GOLDEN["text"]]).pivots)
    assert normals == pytest.approx(GOLDEN["normals"], abs=1e-3)


def test_unknown_characters_are_pieces_with_their_own_text():
    tokenizer = tokenizers.Tokenizer.from_file(
        str(model_file(ENCODER["name"], "tokenizer.json", ENCODER["revision"]))
    )
    for sentence in ("So 🫠🫠 it 𓀀𓀁 ends.", "ᏣᎳᎩ🫠 or 🫠\u200d🫠\ufe0f, 𓀀"):
        lettered = sum(any(map(str.isalpha, t)) for t in tokenizer.encode(sentence).tokens[1:-1])
        assert len(KEY.unit.encoder.points([sentence])[0]) == lettered


def test_a_base_install_s_tokenizers_gives_the_same(monkeypatch):
    """Version 1 cannot be installed beside transformers, so this has only what that has."""
    expected, load = KEY.unit.encoder.points(GOLDEN["sentences"]), tokenizers.Tokenizer.from_str

    def compiled(old):
        def encode(text):
            return SimpleNamespace(ids=old.encode(text).ids)

        return SimpleNamespace(encode=encode, id_to_token=old.id_to_token)

    def from_str(spec):
        return SimpleNamespace(compile=lambda: compiled(load(spec)))

    monkeypatch.setattr(tokenizers, "Tokenizer", SimpleNamespace(from_str=from_str))
    encoder = Encoder(ENCODER["name"], ENCODER["revision"], ENCODER["fingerprint"])
    assert np.vstack(encoder.points(GOLDEN["sentences"])) == pytest.approx(np.vstack(expected))


def test_a_stored_answer_is_found_by_its_words_and_reworded_by_its_meaning():
    stored = json.loads((DATA / "answer.json").read_text("utf-8"))
    verifier = Verifier(Key.from_json(json.dumps(stored["key"])))
    results = verifier.check_many(stored[name] for name in ("text", "paraphrase", "german"))
    assert [result.layer for result in results] == ["words", "meaning", "meaning"]


def test_the_specification_gives_the_same_with_transformers():
    import transformers

    pinned = {"revision": ENCODER["revision"]}
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER["name"], **pinned)
    network = transformers.AutoModel.from_pretrained(
        ENCODER["name"], hidden_act="gelu_new", **pinned
    )
    directions, owners, sentences = [], [], list(dict.fromkeys(GOLDEN["sentences"]))
    for number, sentence in enumerate(sentences):
        inputs = tokenizer(sentence, return_tensors="pt")
        states = network(**inputs).last_hidden_state[0].detach().double().numpy()
        kept = states[1:-1][[any(map(str.isalpha, piece)) for piece in inputs.tokens()[1:-1]]]
        for at in range(len(kept)):
            near = [max(3 - abs(at - other), 0) for other in range(len(kept))]
            point = np.average(kept, 0, near) - 0.3 * states.mean(0) - np.load(CENTRE)
            directions.append(point / np.linalg.norm(point))
            owners.append(number)
    bits = "".join(
        f"{b:08b}" for b in hashlib.shake_256(b"pivotmark meaning 1 signs").digest(49152)
    )
    x = np.array(directions)
    y = x @ np.array([1 if bit == "1" else -1 for bit in bits]).reshape(384, 1024)
    parts = [y * np.roll(y, -1 - 3 * n, 1) * np.roll(y, -101 - 38 * n, 1) for n in range(8)]
    stream = hashlib.shake_256(b"pivotmark meaning 1" + bytes.fromhex(GOLDEN["secret"]))
    field = ndtri((np.frombuffer(stream.digest(4 * 9216), "<u4") + 0.5) / 2**32)
    weights = np.linalg.solve((x @ x.T) ** 3 + 2 * np.eye(len(x)), np.ones(len(x)))
    vectors = np.eye(len(sentences))[owners].T * weights @ np.hstack(parts) / 8192**0.5
    blurs = 0.1 * np.linalg.norm(vectors, axis=1)
    scores = vectors @ field[:8192] + blurs * field[8192 : 8192 + len(vectors)]
    root = np.linalg.cholesky(vectors @ vectors.T + np.diag(blurs**2))
    assert np.linalg.solve(root, scores) == pytest.approx(GOLDEN["normals"], abs=1e-3)


@pytest.mark.parametrize("text", ["", " \n ", "12. 13.", "word " * 300, "字" * 900, "a.\n\n" * 9])
def test_every_text_is_cut_into_rising_sentences_of_bounded_length(text):
    edges = [*sentence_starts(text), len(text)]
    assert edges[0] == 0
    assert all(0 < length <= 400 for length in np.diff(edges)) or not text
