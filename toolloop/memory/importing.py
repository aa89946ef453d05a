"""Reads OpenAI-style messages into a chat."""

import base64
import json
from dataclasses import replace
from typing import Any

from ..chat import Call, Chat, Message, Reply, Result, Step
from ..errors import ToolLoopError
from ..images import Picture
from ..knowledge.reading import json_items


def chat_from(text: str) -> Chat:
    """`text` is a JSON list of messages, or an object that has one under "messages"."""
    messages = json_items(text, "The file")
    if len(messages) == 1 and isinstance(messages[0], dict) and isinstance(messages[0].get("messages"), list):
        messages = messages[0]["messages"]
    chat, steps, waiting = Chat(), list[Step](), list[Call]()
    for number, message in enumerate(messages, 1):
        try:
            role, (said, images) = message["role"].lower(), _content(message.get("content"))
            if role in ("tool", "function"):
                named = [call for call in waiting if call.id == message.get("tool_call_id")]
                call = (named or waiting)[0]
                waiting = [each for each in waiting if each is not call]
                steps.append(Result(call, said, images))
            elif waiting:
                break
            elif role in ("system", "developer"):
                chat = replace(chat, system=said)
            else:
                waiting = [_call(each) for each in message.get("tool_calls") or ()]
                by_role: dict[str, Step] = {
                    "user": Message(said, images),
                    "assistant": Reply(said, tuple(waiting)),
                }
                steps.append(by_role[role])
        except (LookupError, TypeError, ValueError, AttributeError, OSError, RecursionError):
            raise ToolLoopError(
                f"Message {number} cannot be read, so nothing was imported. Each needs a role and content, "
                "a tool's result must follow its call, and images must be embedded."
            ) from None
    if waiting:
        raise ToolLoopError(
            f"The call of {waiting[0].name} has no result, so nothing was imported. Add or remove it."
        )
    return replace(chat, steps=tuple(steps))


def _content(content: Any) -> tuple[str, tuple[Picture, ...]]:
    if content is None or isinstance(content, str):
        return content or "", ()
    urls = (part["image_url"]["url"] for part in content if part["type"] == "image_url")
    images = tuple(Picture.from_bytes(base64.b64decode(url.split(";base64,")[1])) for url in urls)
    return "\n".join(part["text"] for part in content if part["type"] != "image_url"), images


def _call(written: Any) -> Call:
    name, arguments = written["function"]["name"], written["function"].get("arguments") or {}
    call = Call(str(name), dict(json.loads(arguments) if isinstance(arguments, str) else arguments))
    return replace(call, id=str(written.get("id") or call.id))
