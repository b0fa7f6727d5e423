"""A ZIP archive, such as a learning platform's export: each member is read as a file."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from zipfile import BadZipFile, ZipInfo

from pivotmark.documents.document import Document
from pivotmark.documents.formats import is_unseen
from pivotmark.documents.limits import OverBudget
from pivotmark.documents.readers.source import InputFile
from pivotmark.documents.stack import cause, read_member
from pivotmark.errors import PivotmarkError

_UTF8_NAME = 0x800  # a flag of a member


def read(source: InputFile) -> Iterator[Document]:
    package = source.package
    members = [each for each in package.members if not is_unseen(_path(each))]
    source.budget.spend(members=len(package.members))
    source.budget.require(size=sum(member.file_size for member in members))
    for member in sorted(members, key=_path):
        name = f"{source.name}/{_path(member)}"
        try:
            data = package.unpack(member)
        except OverBudget:
            raise
        except (PivotmarkError, BadZipFile, zlib.error, EOFError, ValueError) as error:
            yield Document(id=name, error=cause(error))
        else:
            yield from read_member(source, name, data)


def _path(member: ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:  # macOS and Linux write UTF-8 without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")
