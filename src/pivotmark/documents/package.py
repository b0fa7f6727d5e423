"""A ZIP file, such as a DOCX, an EPUB or an export, unpacked a member at a time within limits."""

import zipfile
from typing import TYPE_CHECKING, BinaryIO

from pivotmark.documents.limits import MAX_BYTES, TOO_LARGE, Budget
from pivotmark.errors import PivotmarkError

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

MAX_XML_BYTES = 50_000_000
MAX_TAGS = 3_000_000  # a parsed element takes some 150 bytes, however short it is written
_ENCRYPTED = 1  # a flag of a member


class Package:
    def __init__(self, file: BinaryIO, budget: Budget) -> None:
        try:
            self._archive = zipfile.ZipFile(file)
        except zipfile.BadZipFile:
            raise PivotmarkError("the file is damaged: it is not a whole archive") from None
        self.members = [each for each in self._archive.infolist() if not each.is_dir()]
        budget.require(members=len(self.members))
        self._by_name = {member.filename: member for member in self.members}
        self._budget = budget
        self._xml_bytes_left, self._tags_left = MAX_XML_BYTES, MAX_TAGS

    def __contains__(self, path: str) -> bool:
        return path in self._by_name

    @property
    def names(self) -> list[str]:
        return list(self._by_name)

    def read(self, path: str) -> bytes | None:
        """A member's bytes, or None if there is no such member."""
        return self.unpack(self._by_name[path]) if path in self else None

    def xml(self, path: str) -> "Element | None":
        """A member as a tree. All the trees of a package share one limit."""
        from lxml import etree

        if path not in self:
            return None
        self._xml_bytes_left -= self._by_name[path].file_size
        if self._xml_bytes_left >= 0:
            markup = self.unpack(self._by_name[path])
            self._tags_left -= markup.count(b"<") + markup.count(b"=")
            if self._tags_left >= 0:
                return etree.fromstring(markup, etree.XMLParser(resolve_entities=False))
        raise PivotmarkError(
            f"the archive swells past the limit of {MAX_XML_BYTES // 10**6} MB or "
            f"{MAX_TAGS:,} tags and attributes; split the document"
        )

    def unpack(self, member: zipfile.ZipInfo) -> bytes:
        if member.flag_bits & _ENCRYPTED:
            raise PivotmarkError("the file is encrypted; save it without a password")
        # zipfile can stop unpacking at a given size only with these two methods.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise PivotmarkError("the archive is packed in an unusual way; unpack it first")
        if member.file_size > MAX_BYTES:
            raise PivotmarkError(f"unpacked, the file is {TOO_LARGE}")
        self._budget.spend(size=member.file_size)
        with self._archive.open(member) as packed:
            return packed.read(member.file_size + 1)  # with a size, it unpacks no further
