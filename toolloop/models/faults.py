"""What a server's error means, and what to do about it."""

import contextlib
import email.utils
import json
import re
import time
from collections.abc import Iterable, Mapping

from ..errors import (
    ConstraintRefused,
    ContextOverflow,
    ImagesRefused,
    NoValidReply,
    Passing,
    SystemRefused,
    ToolLoopError,
    ToolsRefused,
)
from .base import Request
from .server import Server

_OVERFLOW = (
    r"context[ _](length|size|window)|prompt is too long|tokens to keep|range of input length"
    r"|exceeds the maximum number of tokens"
)
_TEMPLATE = r"must alternate|system (role|message|instruction)|developer instruction"
_FILTERED = r"content[_ ](filter|policy|management)|data_?inspection|moderation"
_NO_BALANCE = r"insufficient[_ ](quota|balance)|arrearage|credit balance"
_BUSY = r"overloaded|rate.?limit|server_error|api_error|try again"
_OUT_OF_RANGE = r"too (large|big|high|small)|range|between|(less|greater) than|[<>]"


class ParameterRefused(ToolLoopError):
    def __init__(self, message: str, name: str) -> None:
        super().__init__(message)
        self.name = name
        self.is_for_good = not re.search(_OUT_OF_RANGE, message, re.IGNORECASE)
        """Otherwise only this value was refused."""


class Fault:
    """An error reply. Under status 200, it was an item of the stream."""

    def __init__(self, server: Server, status: int, body: str, headers: Mapping[str, str]) -> None:
        self._server, self._status, self._headers = server, status, headers
        self._body = server.without_key(body)[:20_000]
        self._said = server.without_key(_error_text(self._body))[:500].rstrip(".")
        self._cause = f"{server.origin} answered {status}: {self._said}."

    def explained(
        self,
        model: str = "",
        model_remedy: str = "",
        request: Request = Request(()),
        optional: Iterable[str] = (),
    ) -> ToolLoopError:
        """`optional` names the parameters that the request could do without."""
        status, cause = self._status, self._cause
        # The model may be called "…-tools" or "…-vision".
        about = re.sub(rf"(?<!\w){re.escape(model)}(?!\w)", "", self._said)
        if _has(_FILTERED, self._body):
            return blocked(self._server)
        if status in (401, 403) or _has("api.key.(not.valid|invalid)", self._body):
            return ToolLoopError(f"{cause} It needs a valid key. {self._server.key_remedy()}")
        if status == 402 or _has(_NO_BALANCE, self._body):
            return ToolLoopError(f"{cause} Check your balance, then run again.")
        if status == 413 or (status != 429 and _has(_OVERFLOW, self._body)):
            return ContextOverflow(f"{cause} The chat is too long. Shorten it, or raise the context size.")
        if status in (200, 400, 404, 422, 500, 501) and (refusal := self._refusal(about, request, optional)):
            return refusal
        if status == 404 or _has(r"model.*(not (be )?found|not exist)", about):
            if not _has("model|deployment", about):
                return ToolLoopError(f"{cause} Check base_url: OpenAI-style ones end in /v1.")
            return ToolLoopError(f"{cause} There is no model '{model}'. {model_remedy}")
        is_constrained = request.constraint or request.wants_odds
        if is_constrained and (status in (400, 422, 501) or _has("grammar|schema|format|logprob", about)):
            return ConstraintRefused(cause)
        if 300 <= status < 400:
            return ToolLoopError(f"{cause} Redirects are not followed: put the new address in base_url.")
        remedy = (
            "Check your rate limit." if status == 429 else "Check the model's settings and the server's log."
        )
        return (
            Passing(f"{cause} {remedy}", self._wait) if self._may_pass else ToolLoopError(f"{cause} {remedy}")
        )

    def _refusal(self, about: str, request: Request, optional: Iterable[str]) -> ToolLoopError | None:
        if self._status in (400, 422):
            names = "|".join(optional) or "(?!)"
            blamed = re.search(rf'"(?:param|loc)":[^:]*?"({names})\b', self._body)
            if named := blamed or re.search(rf"\b({names})\b", about):
                return ParameterRefused(self._cause, named[1])
        if _has(_TEMPLATE, about):
            return template_refusal(self._cause, request)
        if request.tools and _has(r"tool|function[ _]call|--jinja", about) and self._status != 200:
            return None if "parsing" in about else ToolsRefused(self._cause)
        if any(turn.images for turn in request.turns) and _has("image|vision|multimodal|mmproj", about):
            return ImagesRefused(self._cause)
        return None

    @property
    def _may_pass(self) -> bool:
        if told := self._headers.get("x-should-retry"):
            return told == "true"
        return (
            self._status in (408, 409, 429)
            or self._status >= 500
            or (self._status == 200 and _has(_BUSY, self._body))
        )

    @property
    def _wait(self) -> float | None:
        with contextlib.suppress(KeyError, ValueError):
            return max(0, float(self._headers["retry-after-ms"]) / 1000)
        with contextlib.suppress(KeyError, ValueError):
            return max(0, float(self._headers["retry-after"]))
        with contextlib.suppress(KeyError, ValueError):
            return max(
                0, email.utils.parsedate_to_datetime(self._headers["retry-after"]).timestamp() - time.time()
            )
        return None


def blocked(server: Server) -> NoValidReply:
    return NoValidReply(f"The content filter of {server.origin} blocked this. Reword the prompt.")


def template_refusal(cause: str, request: Request) -> ToolLoopError:
    """A strict chat template wants plain turns: no tool role, or no system role."""
    has_tool_turns = request.tools and not _has("system", cause)
    return (
        ToolsRefused(cause) if has_tool_turns else SystemRefused(f"{cause} Check the order of the messages.")
    )


def check_all_was_read(server: Server, request: Request, tokens: int, called: bool) -> None:
    """Some servers drop the tools, or trim the prompt, and say so only by how few tokens they count."""
    words = sum(len(turn.text.split()) for turn in request.turns)
    if 1000 < tokens < words * 0.8:
        raise ContextOverflow(
            f"{server.origin} read only {tokens} tokens of a longer chat. Raise the server's context size."
        )
    listed = len(json.dumps([tool.definition for tool in request.tools], ensure_ascii=False)) // 8
    if request.tools and not called and words <= tokens < words + listed:
        raise ToolsRefused(f"{server.origin} dropped the tools: it counted only {tokens} tokens.")


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text, re.IGNORECASE))


def _error_text(body: str) -> str:
    try:
        error = json.loads(body)
    except (ValueError, RecursionError):
        return " ".join(re.sub(r"<[^<>]*>", " ", body).split()) or "no reason given"
    while not isinstance(error, str):
        match error:
            case [first, *_] | {"error": first} | {"message": first} | {"detail": first}:
                error = first
            case _:
                return body
    return error
