"""One module per file format, each with `read(source) -> Iterator[Document]`.

A reader raises PivotmarkError when the whole file is of no use, and yields a document with an
error when one row is.
"""
