"""From lines placed on a page, by a PDF or by OCR, back to paragraphs in reading order."""
