"""The XML parts of a DOCX file, unpacked within a budget.

python-docx unpacks every part whole, pictures too, and trusts the sizes that the archive claims.
"""

import io
import posixpath
import zipfile

from lxml import etree

from pivotmark.errors import PivotmarkError

MAX_XML_BYTES = 50_000_000
MAX_TAGS = 3_000_000  # a parsed element takes some 150 bytes, however short it is written
_NOT_WORD = "not a Word document (ODT, XLSX, PPTX and ZIP are not read); save it as DOCX or PDF"


class WordPackage:
    def __init__(self, data: bytes) -> None:
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile:
            raise PivotmarkError("the Word file is damaged: it is not a whole archive") from None
        self._bytes_left, self._tags_left = MAX_XML_BYTES, MAX_TAGS
        main = self._targets("").get("officeDocument")
        document = self._parse(main) if main else None
        if main is None or document is None or etree.QName(document).localname != "document":
            raise PivotmarkError(_NOT_WORD)
        self.document = document
        self._parts = self._targets(main)

    def part(self, role: str) -> etree._Element:
        """The part such as "styles" or "footnotes", or an empty element if there is none."""
        root = self._parse(self._parts[role]) if role in self._parts else None
        return etree.Element(role) if root is None else root

    def _targets(self, part: str) -> dict[str, str]:
        """The paths of the parts that `part` refers to, by role."""
        folder, name = posixpath.split(part)
        links = self._parse(posixpath.join(folder, "_rels", f"{name}.rels"))
        return {
            posixpath.basename(link.get("Type", "")): posixpath.normpath(
                posixpath.join("/", folder, link.get("Target", ""))
            ).lstrip("/")
            for link in ([] if links is None else links.iterfind("{*}Relationship"))
        }

    def _parse(self, path: str) -> etree._Element | None:
        try:
            entry = self._archive.getinfo(path)
        except KeyError:
            return None
        if entry.flag_bits & 1:
            raise PivotmarkError("the file is encrypted; save it without a password")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise PivotmarkError(_NOT_WORD)
        self._bytes_left -= entry.file_size
        if self._bytes_left >= 0:
            with self._archive.open(entry) as packed:
                xml = packed.read(entry.file_size + 1)  # with a size, it unpacks no further
            self._tags_left -= xml.count(b"<") + xml.count(b"=")
            if self._tags_left >= 0:
                return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
        raise PivotmarkError(
            f"the archive swells past the limit of {MAX_XML_BYTES // 10**6} MB or "
            f"{MAX_TAGS:,} tags and attributes; split the document"
        )
