"""What every experiment shares: seeds, resumable cells, tests to compare, tables and charts."""
