"""Whole corpora: files in, a Parquet row for each document and a summary page out."""
