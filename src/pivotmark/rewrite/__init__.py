"""Marking text that already exists, by paraphrasing it under the key."""
