"""Search terms for SQLite's full-text index, which by itself takes a Chinese clause for one word."""

import re
import sqlite3
import unicodedata

TOKENIZER = "tokenize='porter unicode61'"
MOST_TERMS = 64
MOST_RANKED = 20_000
"""Ranking reads every row that has a term, so very common terms are left out when rarer ones will do."""

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_RUN = re.compile(rf"([{_CJK}]+)|[^\W_{_CJK}]+")


def terms(text: str) -> list[str]:
    """Words, and for Chinese, single characters and pairs."""
    found: list[str] = []
    for run in _RUN.finditer(unicodedata.normalize("NFKC", text).casefold()):
        word = run[0]
        found += [*word, *(word[at : at + 2] for at in range(len(word) - 1))] if run[1] else [word]
    return found


def best_rows(db: sqlite3.Connection, table: str, query: str, count: int) -> list[int]:
    def rows_with(term: str) -> int:
        counting = f"SELECT count(*) FROM (SELECT 1 FROM {table} WHERE {table} MATCH ? LIMIT {MOST_RANKED})"
        return int(db.execute(counting, [term]).fetchone()[0])

    quoted = [f'"{term}"' for term in dict.fromkeys(terms(query))][:MOST_TERMS]
    by_rarity = sorted((rows, term) for term in quoted if (rows := rows_with(term)))
    chosen, total = [], 0
    for rows, term in by_rarity:
        if (total := total + rows) < MOST_RANKED:
            chosen.append(term)
    common = [term for _, term in by_rarity[:3]]
    for match in filter(
        None, [" OR ".join(chosen)] if chosen else [" AND ".join(common), " OR ".join(common)]
    ):
        ranking = f"SELECT rowid FROM {table} WHERE {table} MATCH ? ORDER BY rank LIMIT ?"
        if best := [row[0] for row in db.execute(ranking, [match, count])]:
            return best
    return []
