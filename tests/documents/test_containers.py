import bz2
import gzip
import hashlib
import io
import tarfile
import zipfile
from email.message import EmailMessage

import docx
import pyarrow as pa
import pytest

from pivotmark.documents import limits
from pivotmark.documents.inputs import read_bytes

ESSAY = "The café’s owner said that nobody came. " * 4 + "End.\n\nFrom then on it was quiet."
OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


def zipped(members):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return saved.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(saved := io.BytesIO()), mode="w:gz") as archive:
        for name, data in sorted(members.items()):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return saved.getvalue()


def word(text):
    document = docx.Document()
    document.add_paragraph(text)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def mail(body, attachments=None, **options):
    message = EmailMessage()
    message["From"] = "Zoë <zoe@example.org>"
    message.set_content(body, **options)
    for name, data in (attachments or {}).items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message


def texts(name, data):
    return [(each.id, each.text or "error") for each in read_bytes(name, data)]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_each_member_of_an_export_is_named(pack):
    members = {
        "Zoë_12/essay.docx": word("By Zoë."),
        "Ann_11/inner.zip": zipped({"a.txt": "By Ann."}),
        "Bob_13/old.doc": OLD_OFFICE,
        "Bob_13/rows.csv": b"id,text\n1,By Bob.\n",
        "__MACOSX/Ann_11/._a.txt": b"\0",
        "Bob_13/~$old.doc": b"\0",
    }
    assert texts("x", pack(members)) == [
        ("x/Ann_11/inner.zip/a.txt", "By Ann."),
        ("x/Bob_13/old.doc", "error"),
        ("x/Bob_13/rows.csv: 1", "By Bob."),
        ("x/Zoë_12/essay.docx", "By Zoë."),
    ]


def test_a_damaged_member_spoils_only_itself():
    data = bytearray(zipped({"a.txt": ESSAY, "b.txt": "Sound."}))
    data[45] ^= 0xFF
    assert texts("x.zip", bytes(data)) == [("x.zip/a.txt", "error"), ("x.zip/b.txt", "Sound.")]


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lambda data: pa.compress(data, "zstd", asbytes=True)]
)
def test_a_packed_file_is_read_as_what_it_holds(pack):
    (document,) = read_bytes("t.csv.gz", data := pack(b"text\nHello.\n"))
    assert (document.id, document.text) == ("t.csv.gz row 2", "Hello.")
    assert document.sha256 == hashlib.sha256(data).hexdigest()


def test_an_archive_past_a_limit_gives_one_error_and_is_not_read(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    monkeypatch.setattr(limits, "MAX_MEMBERS", 20)
    deep = b"Hello."
    for _ in range(limits.MAX_DEPTH + 1):
        deep = zipped({"in": deep})
    bomb = {"a.txt": b"a", "b.txt": b"b " * 1_000_000}
    for data, cause in [
        (zipped(bomb), "swells"),
        (zipped({"inner.zip": zipped(bomb)}), "swells"),
        (gzip.compress(bomb["b.txt"]), "swells"),
        (zipped({f"{n}.txt": "a" for n in range(21)}), "limit of 20 files"),
        (deep, "nested"),
    ]:
        (document,) = read_bytes("x", data)
        assert cause in document.error
    corpus = gzip.compress(b'{"text": "%s"}\n' % (b"a" * 100_000) * 30)
    assert [document.error for document in read_bytes("c.jsonl.gz", corpus)] == [None] * 30


@pytest.mark.parametrize("name", ["m.eml", "saved.txt"])
@pytest.mark.parametrize("cte", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "cp1252"])
def test_a_mails_body_is_decoded(name, cte, charset):
    data = bytes(mail(ESSAY, cte=cte, charset=charset)).replace(b"\n", b"\r\n")
    (document,) = read_bytes(name, data)
    assert (document.text, document.row_name) == (ESSAY, "Zoë <zoe@example.org>")


def test_a_mail_is_read_as_a_mail_program_shows_it():
    flowed = mail("One long \nline.\n-- \nZoë", params={"format": "flowed"})
    assert texts("m.eml", bytes(flowed)) == [("m.eml", "One long line.\n-- \nZoë")]
    both = mail("See the HTML version.")
    both.add_alternative("<p>The <b>essay</b>.</p>", subtype="html")
    assert texts("m.eml", bytes(both)) == [("m.eml", "The **essay**.")]


def test_attachments_are_read_or_named_as_unread():
    attachments = {
        "e.docx": word("Essay."),
        "old.doc": OLD_OFFICE,
        "all.zip": zipped({"a": "Ann's."}),
    }
    message = mail("Attached.", attachments)
    message.add_attachment(mail("Forwarded."))
    letter, member = read_bytes("m.eml", bytes(message))
    assert letter.text == "Attached.\n\n[attachment e.docx]\n\nEssay.\n\nForwarded."
    (unread,) = letter.unread
    assert unread.could_hold_the_text
    assert unread.what.startswith("attachment old.doc (the old Word format")
    assert (member.id, member.text) == ("m.eml/all.zip/a", "Ann's.")


@pytest.mark.parametrize("name", ["Inbox", "all.mbox"])
def test_a_mailbox_gives_each_message(name):
    postmark = b"From zoe@example.org Sat Jan  2 10:00:00 2027\n"
    first = bytes(mail(ESSAY, cte="8bit")).replace(b"\nFrom then", b"\n>From then")
    data = postmark + first + b"\n" + postmark + bytes(mail("From me to you."))
    assert texts(name, data) == [
        (f"{name} message 1 (Zoë <zoe@example.org>)", ESSAY),
        (f"{name} message 2 (Zoë <zoe@example.org>)", "From me to you."),
    ]


@pytest.mark.parametrize(
    ("name", "data", "advice"),
    [
        ("a.doc", OLD_OFFICE, "(.doc) is not read; save it as DOCX"),
        ("a.msg", OLD_OFFICE, "(.msg) is not read; save it as .eml"),
        ("a.pages", zipped({"Index/Document.iwa": "", "preview.jpg": ""}), "Pages"),
        ("a.svg", b'<?xml version="1.0"?>\n<!-- a -->\n<svg><text>Hi</text></svg>', "SVG"),
        ("a.m4a", b"\0\0\0\x20ftypM4A ", "audio"),
        ("a.ipynb", b'{"cells": []}', "notebook"),
        ("a.txt", (b"QmFzZTY0" * 9 + b"\n") * 5, "Base64"),
        ("b.txt", b"QmFzZTY0" * 60, "Base64"),
        ("a.gdoc", b'{"doc_id": "1"}', "download"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_refused_by_name(name, data, advice):
    (document,) = read_bytes(name, data)
    assert advice in document.error
