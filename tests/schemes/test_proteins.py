import json
import runpy
import textwrap
from pathlib import Path

import numpy as np
import pytest
from every_scheme import STEPWISE, key_of
from marking import SMOLLM

from pivotmark import Key, PivotmarkError, Verifier
from pivotmark.documents.inputs import read_bytes
from pivotmark.units.alphabet import NAMED

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples/protein_design.py"))
KEY = key_of("gumbel", "alphabet:protein")


def designed(key=KEY, order="forward", seed=0, length=300):
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 2, (length, 20))
    return EXAMPLE["design"](key, logits, EXAMPLE["ORDERS"][order](length, rng), seed)


def unmarked(length, seed=0):
    return "".join(np.random.default_rng(seed).choice(list(NAMED["protein"]), length))


def wrapped(sequence, width=60, end="\n"):
    return end.join(textwrap.wrap(sequence, width)) + end


def checked(data, name="designs.fasta"):
    data = data.encode() if isinstance(data, str) else data
    return Verifier(KEY).check_many(read_bytes(name, data))


@pytest.fixture(scope="module")
def sequence():
    return designed()


@pytest.mark.parametrize("case", STEPWISE)
def test_every_scheme_marks_a_protein(case):
    key = key_of(case, "alphabet:protein")
    marked, plain = Verifier(key).check_many([designed(key), unmarked(300)])
    assert (marked.verdict, plain.verdict) == ("detected", "not_detected")


@pytest.mark.parametrize("order", EXAMPLE["ORDERS"])
def test_any_decoding_order_leaves_a_mark(order):
    assert Verifier(KEY).check(designed(order=order, length=600)).detected


SAVED = {
    "wrapped": lambda s: f">p one\n{wrapped(s)}",
    "lower case": lambda s: f">p\n{wrapped(s.lower(), 80)}",
    "CRLF": lambda s: ">p\r\n" + wrapped(s, end="\r\n"),
    "CR": lambda s: ">p\r" + wrapped(s, end="\r"),
    "stop": lambda s: f">p\n{s}*",
    "unknown residues": lambda s: f">p\nXX{s[:100]}x{s[100:]}X\n",
    "aligned": lambda s: f">p\n--{s[:50]}-..{s[50:]}\n",
    "numbered": lambda s: f">p\n  1 {s[:10]} {s[10:60]}\n 61 {s[60:]}\n",
    "comments and blank lines": lambda s: f"\n; made today\n> p é\n\n{wrapped(s)}\n\n",
    "byte order mark": lambda s: f">p\n{s}\n".encode("utf-8-sig"),
    "UTF-16": lambda s: f">p\r\n{s}\r\n".encode("utf-16"),
    "Windows-1252": lambda s: f">p protéine\n{s}\n".encode("cp1252"),
}


@pytest.mark.parametrize("name", ["a.fasta", "a.FAA", "sequence.txt", "-"])
@pytest.mark.parametrize("form", SAVED)
def test_fasta_as_people_have_it(form, name, sequence):
    (result,), plain = checked(SAVED[form](sequence), name), Verifier(KEY).check(sequence)
    assert (result.id, result.verdict, result.tokens) == ("p", "detected", 300)
    assert result.log10_pvalue == plain.log10_pvalue


@pytest.mark.parametrize("quote", ["> Quoted\nAnd prose after it.\n", "> Quoted\n\nThanks\n"])
def test_a_quotation_is_not_fasta(quote):
    assert [document.text for document in read_bytes("mail.txt", quote.encode())] == [quote]


def test_records_stay_apart_on_standard_input_when_the_first_is_short(sequence):
    results = checked(f">peptide\n{unmarked(15)}\n>design\n{sequence}\n", "-")
    assert [result.id for result in results] == ["peptide", "design"]


def test_a_bad_record_spoils_no_other(sequence):
    results = checked(f">empty\n>odd\nMK?V\n>\n{sequence}\n>short\nMKV\n")
    assert [(result.id, result.verdict) for result in results] == [
        ("empty", "error"),
        ("odd", "error"),
        ("designs.fasta:4", "detected"),
        ("short", "too_short"),
    ]
    assert "'?'" in results[1].error


def test_passages_count_residues_and_unknown_ones_too(sequence):
    fusion = "X" * 100 + unmarked(400) + sequence + unmarked(400, 1)
    ((passage,),) = (result.passages for result in checked(f">fusion\n{wrapped(fusion)}"))
    assert (passage.start, passage.end) == pytest.approx((500, 800), abs=15)


def test_a_pasted_record_is_read_without_its_header(sequence):
    text = f">a marked design\n{wrapped(sequence.lower())}"
    result = Verifier(KEY).check(text)
    assert (result.tokens, result.detected) == (300, True)
    assert 17 <= result.passages[0].start < 30
    assert result.passages[-1].end == len(text) - 1


def test_low_complexity_sequences_hold_the_level():
    sequences = [(unmarked(period, period) * 300)[:300] for period in (7, 21, 33, 50)]
    sequences.append("".join(np.random.default_rng(0).choice(list("EKLA"), 300)))
    keys = (key_of("gumbel", "alphabet:protein", f"{number:032x}") for number in range(400))
    logs = np.array([r.log10_pvalue for k in keys for r in Verifier(k).check_many(sequences)])
    assert np.mean(logs <= -1) < 0.12
    assert np.mean(logs <= -2) < 0.018


@pytest.mark.parametrize(
    ("alphabet", "width", "bits"), [("protein", 4, 5), ("DNA", 8, 2), ("AB", 16, 1)]
)
def test_defaults_suit_the_alphabet(alphabet, width, bits):
    scheme = Key.new(f"alphabet:{alphabet}", "binary").scheme
    assert (scheme.source.width, scheme.bits) == (width, bits)


@pytest.mark.parametrize("alphabet", ["protien", "AAC", "A", ""])
def test_a_wrong_alphabet_names_what_would_work(alphabet):
    with pytest.raises(PivotmarkError, match="choose from: protein, dna, rna"):
        Key.new(f"alphabet:{alphabet}")


def test_a_language_model_cannot_write_under_an_alphabets_key():
    with pytest.raises(PivotmarkError, match="alphabet:protein"):
        KEY.vocabulary.require_same(SMOLLM, "the model")


def test_the_commands(tmp_path, run):
    key, fasta, page = tmp_path / "key.json", tmp_path / "designs.fa", tmp_path / "report.html"
    assert run("key", "new", "--alphabet", "protein", "-o", key).returncode == 0
    fasta.write_text(f">marked\n{wrapped(designed(Key.load(key)))}>short\nMKV\n")
    done = run("detect", "--key", key, "--json", "--report", page, fasta)
    verdicts = {row["id"]: row["verdict"] for row in map(json.loads, done.stdout.splitlines())}
    assert verdicts == {"marked": "detected", "short": "too_short"}
    assert page.exists()
