"""remember, recall and forget: facts that last across chats."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

from ..errors import ToolError
from ..knowledge.keywords import terms
from ..store import Store
from ..tools.tool import Tool, text_parameters
from .chats import memory_name

LONGEST_FACT = 1000
NOTES_LENGTH = 1500
"""The newest facts stand in the system prompt, so that a model which never calls recall still knows them."""
_TABLES = "CREATE TABLE facts (id INTEGER PRIMARY KEY, memory TEXT, fact TEXT, UNIQUE (memory, fact));"


class Facts:
    def __init__(self, folder: Path, name: str) -> None:
        self._store, self._name = Store(folder / "facts.sqlite", _TABLES), memory_name(name)

    def newest_first(self) -> list[str]:
        with self._store.reading() as db:
            return [
                row[0]
                for row in db.execute(
                    "SELECT fact FROM facts WHERE memory = ? ORDER BY id DESC", [self._name]
                )
            ]

    def remove(self, facts: list[str]) -> None:
        with self._store.writing() as db:
            db.executemany(
                "DELETE FROM facts WHERE memory = ? AND fact = ?", [(self._name, f) for f in facts]
            )

    def tools(self) -> tuple[Tool, ...]:
        fact, query = (
            text_parameters(fact="The fact, as one full sentence."),
            text_parameters(query="The subject."),
        )
        remember = Tool("remember", "Save a fact that the user wants you to keep.", fact, self._remember)
        recall = Tool("recall", "Look up saved facts.", query, self._recall)
        if known := "\n".join(f"- {each}" for each in self.newest_first()):
            newest = known if len(known) <= NOTES_LENGTH else known[:NOTES_LENGTH].rpartition("\n")[0]
            recall.notes = f"You know these facts about the user. Use them in your answers:\n{newest}"
        return remember, recall, Tool("forget", "Delete a saved fact.", fact, self._forget)

    async def _remember(self, arguments: dict[str, Any]) -> str:
        fact = " ".join(arguments["fact"].split())
        if not 0 < len(fact) <= LONGEST_FACT:
            raise ToolError(f"A fact needs 1 to {LONGEST_FACT} characters. Write one short sentence.")
        if fact in self.newest_first():
            return f"{fact} (known)"
        with self._store.writing() as db:
            db.execute("REPLACE INTO facts VALUES (NULL, ?, ?)", [self._name, fact])
        return f"Saved: {fact}"

    async def _recall(self, arguments: dict[str, Any]) -> str:
        return "\n".join(self._about(arguments["query"])) or "No saved fact matches."

    async def _forget(self, arguments: dict[str, Any]) -> str:
        """Only a fact that is named beyond doubt is deleted."""
        wanted, facts = terms(arguments["fact"]), self.newest_first()
        exact = [each for each in facts if terms(each) == wanted]
        matches = exact[:1] or [each for each in facts if wanted and set(wanted) <= set(terms(each))]
        if len(matches) != 1:
            near = "\n".join(self._about(arguments["fact"])) or "none"
            raise ToolError(
                f"Nothing was deleted. Give one fact exactly as it is saved. The nearest:\n{near}"
            )
        self.remove(matches)
        return f"Deleted: {matches[0]}"

    def _about(self, query: str) -> list[str]:
        wanted = {term[:5] for term in terms(query)}
        shared = {fact: wanted & {term[:5] for term in terms(fact)} for fact in self.newest_first()}
        commonness = Counter(term for found in shared.values() for term in found)
        scores = {
            fact: sum(1 / math.sqrt(commonness[term]) for term in found) for fact, found in shared.items()
        }
        return sorted(filter(scores.get, scores), key=lambda fact: -scores[fact])[:5]
