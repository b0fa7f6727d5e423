"""Where a detected mark lies, and how much of the text it covers."""
