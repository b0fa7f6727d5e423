import csv
import json
import os
import shutil
import stat
from pathlib import Path

import openpyxl
import pytest

from pivotmark import Signer, load_keys
from pivotmark.receipts.folder import zipped

pytestmark = pytest.mark.usefixtures("office")
DETECT = ("detect", "--key", "key.json", "--json")
SIGNED = ("--signer", "signer.json", "--receipts", "class/receipts")
CHECK = ("receipt", "check", "--public", "public.json")


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def test_from_a_folder_to_a_checked_receipt(command, verifier):
    assert command(*DETECT, "class", *SIGNED, "--table", "class/receipts/all.csv").status == 0
    names = [row["receipt"] for row in rows_of("class/receipts/all.csv")]
    assert names == ["ada.txt.jws", "bo.txt.jws"]
    receipt, commitment = "class/receipts/ada.txt.jws", verifier.keys[0].commitment
    held = command(*CHECK, receipt, "class/ada.txt", "--commitment", commitment)
    assert held.status == 0
    assert all(words in held.out for words in ("Watermark detected", "Example University"))
    assert json.loads(command(*CHECK, receipt, "--json").out)["result"]["id"] == "class/ada.txt"
    for wrong in (["class/bo.txt"], ["--commitment", "0" * 64]):
        refused = command(*CHECK, receipt, *wrong)
        assert refused.status == 1
        assert "Watermark" not in refused.out
    assert command(*CHECK, receipt, "missing.txt").status == 2
    Path("public.json").write_text(command("signer", "public", "signer.json").out, "utf-16")
    assert command(*CHECK, receipt).status == 0


@pytest.mark.parametrize("table", ["class/all.csv", "class/all.xlsx"])
def test_a_second_run_reads_no_output_and_loses_no_receipt(command, table):
    first = command(*DETECT, "class", *SIGNED, "--table", table)
    earlier = {path: path.read_bytes() for path in Path("class/receipts").iterdir()}
    Path("class/receipts.zip").write_bytes(
        zipped((p, data.decode()) for p, data in earlier.items())
    )
    second = command(*DETECT, "class", *SIGNED, "--table", table)
    assert (second.status, second.out) == (0, first.out)
    assert len(os.listdir("class/receipts")) == 4
    assert all(path.read_bytes() == data for path, data in earlier.items())


def test_a_table_replaces_only_an_untouched_earlier_one(command):
    for name in ("class/noted.csv", "class/noted.xlsx", "class/earlier.csv"):
        command(*DETECT, "class", "--table", name)
    rows = list(csv.reader(Path("class/noted.csv").read_text("utf-8-sig").splitlines()))
    with open("class/noted.csv", "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(rows)
    openpyxl.load_workbook("class/noted.xlsx").save("class/noted.xlsx")
    # As LibreOffice saves it after taking the byte order mark for letters.
    Path("class/misread.csv").write_text('"\ufeff""document""",who,question,verdict,x\n', "utf-8")
    Path("grades.csv").write_text("name,text\nAda,Hello\n")
    for inputs, table, cause in [
        ("class", "class/noted.csv", "edited"),
        ("class", "class/noted.xlsx", "edited"),
        ("class", "grades.csv", "not an earlier table"),
        ("grades.csv", "grades.csv", "an input"),
        ("clas", "class/earlier.csv", "is kept"),
        ("class", "class/ada.txt", ".csv or .xlsx"),
    ]:
        before = Path(table).read_bytes()
        refused = command(*DETECT, inputs, "--table", table)
        assert (refused.status, refused.out) == (2, "")
        assert cause in refused.err
        assert Path(table).read_bytes() == before
    assert len(command(*DETECT, "class").out.splitlines()) == 2


def test_a_reader_who_leaves_early_costs_nothing(command, monkeypatch):
    def leaves(checked):
        next(checked)
        raise BrokenPipeError

    monkeypatch.setattr("pivotmark.cli.detect._print_json", leaves)
    monkeypatch.setattr("pivotmark.cli._drop_output", lambda: None)
    command(*DETECT, "class", *SIGNED, "--table", "all.csv")
    assert len(rows_of("all.csv")) == len(os.listdir("class/receipts")) == 2


def test_a_signer_is_kept_like_a_key(command, monkeypatch, signer):
    assert command("signer", "new", "-o", "new.json").status == 0
    made = Path("new.json").read_text()
    assert stat.S_IMODE(os.stat("new.json").st_mode) == 0o600
    assert "never written over" in command("signer", "new", "-o", "new.json").err
    assert Path("new.json").read_text() == made
    secret = signer.secret_value()
    assert secret not in repr(signer)
    for given in (signer.to_json(), secret):
        refused = command(*DETECT, "class", "--signer", given, "--receipts", "out")
        assert refused.status == 2
        assert secret not in refused.err
    for path, cause in [("key.json", "a watermark key"), ("public.json", "a public key")]:
        assert cause in command("signer", "public", path).err
    Path("damaged.json").write_text(signer.to_json().replace(secret, secret[::-1]))
    assert "damaged" in command("signer", "public", "damaged.json").err

    assert "PIVOTMARK_SIGNER" in command(*DETECT, "class", "--receipts", "out").err
    assert "--receipts" in command(*DETECT, "class", "--signer", "signer.json").err
    monkeypatch.setenv("PIVOTMARK_SIGNER", command("signer", "new", "-o", "-").out)
    Path("public.json").write_text(command("signer", "public").out)
    command(*DETECT, "class", "--receipts", "out")
    assert command(*CHECK, "out/bo.txt.jws").status == 0
    assert Signer.load().id != signer.id


def test_a_signer_among_the_documents_or_the_keys(command, signer, marked):
    secret = signer.secret_value()
    shutil.copy("signer.json", "class/signer.txt")
    Path("class/ada.txt").write_text(f"{marked[:300]} {secret} {marked[300:]}")
    done = command(*DETECT[:-1], "class", *SIGNED, "--report", "report.html", "--table", "all.csv")
    assert "*" * 64 in Path("report.html").read_text()
    for output in (done.out, Path("report.html").read_text(), Path("all.csv").read_text()):
        assert secret[:20] not in output
    assert rows_of("all.csv")[-1]["error"] == "this is a key file"
    assert command(*CHECK, "class/receipts/ada.txt.jws", "class/ada.txt").status == 0
    assert len(load_keys(".")) == 1


def test_a_plain_check_loads_none_of_it(run):
    loaded = run(*DETECT, "class", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "pivotmark.verify.verifier" in loaded
    for module in ("pivotmark.receipts", "report.table", "cli.saving", "jwt", "xlsxwriter"):
        assert module not in loaded
