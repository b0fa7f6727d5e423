"""Formats that are not read, each known by its content and refused with a way forward."""

import re

from pivotmark.errors import PivotmarkError

_UNPACK = "unpack it and check the folder, or pack it as ZIP"
_AS_DOCX = "save it as DOCX or PDF"
_AS_PDF = "export it as PDF"
_XML = rb"(?s)(\xef\xbb\xbf)?\s*(<[?!][^>]*>\s*)*"

_BY_OPENING = {
    rb"7z\xbc\xaf\x27\x1c": ("a 7z archive", _UNPACK),
    rb"Rar!\x1a\x07": ("a RAR archive", _UNPACK),
    rb"\xfd7zXZ\0": ("a file packed with xz", _UNPACK),
    rb"\x04\x22\x4d\x18": ("a file packed with LZ4", _UNPACK),
    rb"!BDN.{4}SM": ("an Outlook data file (.pst)", "export its messages as mbox or .eml"),
    rb"\x78\x9f\x3e\x22": ("Outlook's winmail.dat", "ask for the files to be sent again"),
    rb"\xe4\x52\x5c\x7b\x8c\xd8": ("a OneNote section", _AS_PDF),
    rb"\xffWPC": ("a WordPerfect document", _AS_DOCX),
    rb"%!PS": ("PostScript", "convert it to PDF"),
    rb"AT&TFORM": ("DjVu", _AS_PDF),
    rb"(?s).{60}BOOKMOBI": ("a Kindle book", "convert it to EPUB"),
    rb"bplist00": ("a Safari web archive or Apple property list", "save the page as HTML or PDF"),
    rb"SQLite format 3\0": ("an SQLite database", "export the table as CSV"),
    rb"ARROW1\0": ("an Arrow file", "save the table as Parquet"),
    rb"(?s)....ftyp(hei[cxms]|hev[cx]|m[is]f1)": ("a HEIC photo", "export it as JPEG or PNG"),
    rb"(?s)ID3[\2-\4]|\xff[\xfb\xf3\xf2]|OggS\0|fLaC[\0\x80]|RIFF....(WAVE|AVI )|FORM....AIF"
    rb"|\x1a\x45\xdf\xa3|\0...ftyp(?!avi[fs])": (
        "audio or video",
        "check its script, transcript or subtitles",
    ),
    # Small letters and digits tell it from a protein's sequence.
    rb"(?=.*[a-z])(?=.*[A-Z])(?=(?s:.*)\d)([A-Za-z0-9+/]{60,76}\r?\n){4}"
    rb"|(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z0-9+/]{400}": ("Base64", "decode it first"),
    _XML + rb"<svg[\s>]": ("an SVG drawing", _AS_PDF),
    _XML + rb"<office:document[\s>]": ("flat OpenDocument XML", "save it as ODT, ODS or PDF"),
    _XML + rb"<(w:wordDocument|pkg:package)[\s>]": ("Word's XML format", _AS_DOCX),
    _XML + rb"<Workbook\s": ("Excel's XML format", "save it as XLSX"),
}
# Old Office files, Outlook's messages and every Office file with a password begin alike.
_COMPOUND = b"\xd0\xcf\x11\xe0"
_COMPOUND_BY_SUFFIX = {
    ".doc": ("the old Word format (.doc)", _AS_DOCX),
    ".ppt": ("the old PowerPoint format (.ppt)", "save it as PPTX or PDF"),
    ".xls": ("the old Excel format (.xls)", "save it as XLSX"),
    ".msg": ("an Outlook message (.msg)", "save it as .eml, or save its attachments"),
}
_ENCRYPTED = ("an encrypted or old Office file", "save it as DOCX, XLSX or PPTX with no password")
_LINKS = (".gdoc", ".gsheet", ".gslides", ".url", ".webloc", ".lnk")
_IWORK = ("an Apple Pages, Numbers or Keynote file", "export it as DOCX, XLSX or PDF")
_BY_MEMBER = {
    "Index/Document.iwa": _IWORK,
    "Index.zip": _IWORK,
    "buildVersionHistory.plist": _IWORK,
    "xl/workbook.bin": ("a binary Excel workbook (.xlsb)", "save it as XLSX"),
    "[Content_Types].xml": ("this kind of Office or XPS file", _AS_PDF),
    "META-INF/manifest.xml": ("this kind of OpenDocument file", _AS_PDF),
}


def refuse_file(suffix: str, head: bytes) -> None:
    if head.startswith(_COMPOUND):
        raise _refusal(*_COMPOUND_BY_SUFFIX.get(suffix, _ENCRYPTED))
    if suffix in _LINKS:
        raise _refusal(f"a link to a document ({suffix})", "download the document itself")
    if suffix == ".ipynb":
        raise _refusal("a Jupyter notebook", "export it as HTML or Markdown")
    for pattern, refusal in _BY_OPENING.items():
        if re.match(pattern, head):
            raise _refusal(*refusal)


def refuse_package(members: list[str]) -> None:
    for member, refusal in _BY_MEMBER.items():
        if member in members:
            raise _refusal(*refusal)


def _refusal(what: str, advice: str) -> PivotmarkError:
    return PivotmarkError(f"{what} is not read; {advice}")
