"""Documents and knowledge graphs, on SQLite and numpy."""
