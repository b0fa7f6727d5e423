"""Text that a document has in common with others, found without a key and cut before scoring."""
