"""A line of the script as each wire format streams it. The tests have the vendors' own clients read these."""

import json
from collections.abc import Iterator
from typing import Any

from ..graphs import Json
from .lines import Say

CHUNK = 7
SIGNATURE = "signed-by-the-script"
OUTPUT_TOKENS = 5


def _chunks(value: Any) -> list[str]:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return [text[start : start + CHUNK] for start in range(0, len(text), CHUNK)]


def _logprobs(say: Say) -> list[Json]:
    listed = [{"token": token, "logprob": odds, "bytes": None} for token, odds in say.odds.items()]
    return [{"top_logprobs": listed, **listed[0]}] if listed else []


def ollama(say: Say, serial: int) -> Iterator[Json]:
    yield {"message": {"thinking": say.reasoning}, "logprobs": _logprobs(say)}
    yield from ({"message": {"content": chunk}} for chunk in _chunks(say.text))
    yield {"message": {"tool_calls": [{"function": {"name": n, "arguments": a}} for n, a in say.calls]}}
    if say.error:
        yield {"error": say.error}
    elif say.ending:
        counts = {"prompt_eval_count": say.input_tokens, "eval_count": OUTPUT_TOKENS}
        yield {"done": True, "done_reason": say.ending, **counts}


def chat_completions(say: Say, serial: int) -> Iterator[Json]:
    head = {"id": "reply", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    deltas: list[Json] = [{"reasoning_content": chunk} for chunk in _chunks(say.reasoning)]
    deltas += [{"content": chunk} for chunk in _chunks(say.text)]
    for index, (name, arguments) in enumerate(say.calls):
        opening = {"index": index, "id": f"call_{serial}_{index}", "type": "function"}
        signed = {"extra_content": {"google": {"thought_signature": SIGNATURE}}} if say.reasoning else {}
        deltas.append({"tool_calls": [opening | signed | {"function": {"name": name, "arguments": ""}}]})
        deltas += [
            {"tool_calls": [{"index": index, "function": {"arguments": c}}]} for c in _chunks(arguments)
        ]
    first = {"index": 0, "delta": {"role": "assistant"}, "logprobs": {"content": _logprobs(say)}}
    yield head | {"choices": [first]}
    yield from (head | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas)
    if say.error:
        yield {"error": {"message": say.error}}
    elif say.ending:
        yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": say.ending}]}
        usage = {"prompt_tokens": say.input_tokens, "completion_tokens": OUTPUT_TOKENS}
        yield head | {"choices": [], "usage": usage | {"total_tokens": sum(usage.values())}}


def anthropic(say: Say, serial: int) -> Iterator[Json]:
    usage = {"input_tokens": 1, "cache_read_input_tokens": say.input_tokens - 1, "output_tokens": 1}
    message = {"id": "reply", "type": "message", "role": "assistant", "model": "m", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "ping"}
    blocks: list[tuple[Json, list[Json]]] = []
    if say.reasoning:
        deltas = [{"type": "thinking_delta", "thinking": chunk} for chunk in _chunks(say.reasoning)]
        deltas.append({"type": "signature_delta", "signature": SIGNATURE})
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if say.text:
        blocks.append(
            ({"type": "text", "text": ""}, [{"type": "text_delta", "text": c} for c in _chunks(say.text)])
        )
    for index, (name, arguments) in enumerate(say.calls):
        deltas = [{"type": "input_json_delta", "partial_json": chunk} for chunk in _chunks(arguments or "")]
        blocks.append(
            ({"type": "tool_use", "id": f"toolu_{serial}_{index}", "name": name, "input": {}}, deltas)
        )
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    if say.error:
        yield {"type": "error", "error": {"type": "invalid_request_error", "message": say.error}}
    elif say.ending:
        reason = {"length": "max_tokens", "content_filter": "refusal"}.get(say.ending, "end_turn")
        yield {
            "type": "message_delta",
            "delta": {"stop_reason": reason},
            "usage": {"output_tokens": OUTPUT_TOKENS},
        }
        yield {"type": "message_stop"}


def responses(say: Say, serial: int) -> Iterator[Json]:
    response: Json = {"id": "reply", "object": "response", "created_at": 1, "model": "m", "output": []}
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "error": None}
    yield {"type": "response.created", "response": response}
    items = []
    for index, (empty, events, whole) in enumerate(_response_items(say, serial)):
        items.append(empty | whole)
        yield {"type": "response.output_item.added", "output_index": index, "item": empty}
        yield from (event | {"item_id": empty["id"], "output_index": index} for event in events)
        yield {"type": "response.output_item.done", "output_index": index, "item": items[-1]}
    usage = {"input_tokens": say.input_tokens, "output_tokens": OUTPUT_TOKENS, "total_tokens": 16}
    details = {"cached_tokens": 0, "cache_write_tokens": 0, "reasoning_tokens": 0}
    response = response | {
        "output": items,
        "usage": usage | {"input_tokens_details": details, "output_tokens_details": details},
    }
    if say.error:
        yield {
            "type": "response.failed",
            "response": response | {"error": {"code": "invalid_prompt", "message": say.error}},
        }
    elif say.ending == "stop":
        yield {"type": "response.completed", "response": response}
    elif say.ending:
        reason = "max_output_tokens" if say.ending == "length" else say.ending
        yield {
            "type": "response.incomplete",
            "response": response | {"incomplete_details": {"reason": reason}},
        }


def _response_items(say: Say, serial: int) -> Iterator[tuple[Json, list[Json], Json]]:
    def deltas(kind: str, value: Any, **fields: Any) -> list[Json]:
        return [{"type": f"response.{kind}.delta", "delta": chunk, **fields} for chunk in _chunks(value)]

    if say.reasoning:
        whole: Json = {
            "summary": [{"type": "summary_text", "text": say.reasoning}],
            "encrypted_content": SIGNATURE,
        }
        events = deltas("reasoning_summary_text", say.reasoning, summary_index=0)
        yield {"type": "reasoning", "id": f"rs_{serial}", "summary": []}, events, whole
    if say.text:
        part = {"type": "output_text", "text": "", "annotations": []}
        events = [{"type": "response.content_part.added", "content_index": 0, "part": part}]
        events += deltas("output_text", say.text, content_index=0, logprobs=[])
        empty: Json = {"type": "message", "id": f"msg_{serial}", "role": "assistant", "status": "completed"}
        yield empty | {"content": []}, events, {"content": [part | {"text": say.text}]}
    for index, (name, arguments) in enumerate(say.calls):
        empty = {"type": "function_call", "id": f"fc_{serial}_{index}", "call_id": f"call_{serial}_{index}"}
        whole = {"arguments": "".join(_chunks(arguments))}
        yield empty | {"name": name, "arguments": ""}, deltas("function_call_arguments", arguments), whole
