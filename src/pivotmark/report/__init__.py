"""Results for people: the terminal, pages and plots."""
