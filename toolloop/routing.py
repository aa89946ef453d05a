"""Lets a model choose one of a few named routes."""

import json
import re

from .agent import think
from .chat import Chat, Message
from .errors import ToolLoopError
from .models.base import Model, Sampling
from .options import Options
from .schemas import Schema


def routes_in(text: str) -> dict[str, str]:
    """Reads lines of `name: when to take it`."""
    lines = [[*re.split("[:：]", line, maxsplit=1), ""] for line in text.splitlines() if line.strip()]
    routes = {name.strip(): about.strip() for name, about, *_ in lines}
    if len(routes) < max(len(lines), 2) or "" in routes:
        raise ToolLoopError(
            "Give two or more routes with different names, one a line, as name: when to take it."
        )
    return routes


async def choose_route(model: Model, request: str, routes: dict[str, str]) -> str:
    listed = "\n".join(f"- {name}: {about}" for name, about in routes.items())
    chat = Chat((Message(request),), f"Choose the route that best fits the user's message.\n{listed}")
    choice = {
        "type": "object",
        "properties": {"route": {"type": "string", "enum": list(routes)}},
        "required": ["route"],
    }
    options = Options(output_schema=Schema(choice, "The routes"), sampling=Sampling(temperature=0))
    chosen: str = json.loads((await think(chat, model, (), options)).answer or "")["route"]
    return chosen
