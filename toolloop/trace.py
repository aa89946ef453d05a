"""A chat as JSON, for people and other programs."""

from dataclasses import asdict

from .calling.transcript import transcript
from .chat import Chat, Message, Plan, Reply, Result, Step
from .models.base import Turn
from .models.openai_chat import message
from .schemas import Json

TRACE_VERSION = 1


def messages(chat: Chat) -> list[Json]:
    """OpenAI-style messages with real calls and results, whichever way the tools were offered."""
    system = [Turn("system", chat.system)] if chat.system else []
    return [message(turn) for turn in (*system, *transcript(chat, chat.steps))]


def trace(chat: Chat) -> Json:
    steps = [step_as_json(step) for step in chat.steps]
    return {"version": TRACE_VERSION, "system": chat.system, "steps": steps, "usage": asdict(chat.usage)}


def step_as_json(step: Step) -> Json:
    match step:
        case Message():
            return {"type": "message", "text": step.text, "images": len(step.images)}
        case Reply():
            details: Json = {
                "type": "reply",
                "reasoning": step.reasoning,
                "calls": [call.as_json() | {"id": call.id} for call in step.calls],
                "mode": step.mode,
                "notes": step.notes,
                "usage": asdict(step.usage),
            }
        case Result():
            details = {
                "type": "result",
                "call": step.call.id,
                "name": step.call.name,
                "failed": step.failed,
                "is_answer": step.is_answer,
                "images": len(step.images),
                "arguments": step.call.arguments,
                "inner": list(map(step_as_json, step.inner)),
            }
        case Plan():
            details = {"type": "plan", "usage": asdict(step.usage)}
    return details | {"text": step.text, "seconds": round(step.seconds, 3)}
