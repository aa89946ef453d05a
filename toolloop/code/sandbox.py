"""Runs Python in pydantic-monty's worker processes, which have no files, environment or network."""

import asyncio
import atexit
import contextlib
import functools
import os
import signal
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import ToolError
from ..tasks import in_thread, stop_if_abandoned

DEFAULT_TIMEOUT = 10.0
MOST_MEMORY = 256 * 2**20
MOST_OUTPUT = 2**20
MOST_CALLS = 100
WORKERS = 8
LACKS = (
    "Only math, re, json, datetime, random, collections, itertools, functools, decimal and csv can be "
    "imported. There is no numpy, network, file, input(), yield or del."
)

HostCall = Callable[[str, tuple[Any, ...], dict[str, Any]], Awaitable[Any]]


@dataclass(frozen=True)
class Ran:
    printed: str = ""
    value: Any = None
    error: str = ""
    variables: bytes = b""
    """For a later run to go on from. Only ever a dump that this process made."""

    @property
    def text(self) -> str:
        ending = self.error or ("" if self.value is None else str(self.value))
        return "\n".join(filter(None, (self.printed.rstrip(), ending)))


@dataclass(frozen=True)
class _Paused:
    name: str
    positional: tuple[Any, ...]
    named: dict[str, Any]
    dump: bytes


async def run_python(
    code: str,
    timeout: float = DEFAULT_TIMEOUT,
    *,
    inputs: Mapping[str, Any] | None = None,
    variables: bytes = b"",
    functions: Collection[str] = (),
    call: HostCall | None = None,
) -> Ran:
    """`call` answers the code's calls of `functions`. A ToolError of its is raised in the code."""
    run = _Run(timeout, functions, variables)
    outcome = await run.advance(functools.partial(run.start, code, dict(inputs or {})))
    for _ in range(MOST_CALLS):
        if isinstance(outcome, Ran) or not call:
            break
        try:
            answer = {"return_value": await call(outcome.name, outcome.positional, outcome.named)}
        except ToolError as error:
            answer = {"exception": RuntimeError(str(error))}
        outcome = await run.advance(functools.partial(run.resume, outcome.dump, answer))
    if isinstance(outcome, _Paused):
        return run.failed(f"The code calls tools over {MOST_CALLS} times. Make fewer calls.")
    return outcome


@functools.cache
def _pool() -> Any:
    import pydantic_monty

    pool = pydantic_monty.Monty(max_processes=WORKERS).__enter__()
    atexit.register(pool.__exit__, None, None, None)
    return pool


class _Run:
    """Holds a worker only while code runs. Waiting for a tool, it is a dump, so agents can nest."""

    def __init__(self, timeout: float, functions: Collection[str], variables: bytes) -> None:
        import pydantic_monty

        self._monty: Any = pydantic_monty
        self._timeout, self._variables = timeout, variables
        self._printed = pydantic_monty.CollectString(MOST_OUTPUT)
        # Monty needs a callable for each name that may be passed around. None is ever called.
        self._lookup = {name: _named_stub(name) for name in functions}
        self._worker: int | None = None

    def start(self, code: str, inputs: dict[str, Any], session: Any) -> Any:
        if self._variables:
            session.load_session(self._variables)
        return session.feed_start(
            code, inputs=inputs, external_lookup=self._lookup, print_callback=self._printed
        )

    def resume(self, dump: bytes, answer: Mapping[str, Any], session: Any) -> Any:
        paused = session.load_snapshot(dump, external_lookup=self._lookup, print_callback=self._printed)
        return paused.resume(answer)

    def failed(self, error: str, variables: bytes = b"") -> Ran:
        return Ran(self._printed.output, error=error, variables=variables or self._variables)

    async def advance(self, begin: Callable[[Any], Any]) -> Ran | _Paused:
        try:
            # Monty's async API can abort the interpreter at exit.
            return await in_thread(lambda: self._in_worker(begin))
        except asyncio.CancelledError:
            if worker := self._worker:
                with contextlib.suppress(OSError):
                    os.kill(worker, signal.SIGTERM)
            raise

    def _in_worker(self, begin: Callable[[Any], Any]) -> Ran | _Paused:
        limits = {
            "max_feed_duration_secs": self._timeout,
            "max_total_sleep_secs": self._timeout,
            "max_memory": MOST_MEMORY,
        }
        with _pool().checkout(limits=limits) as session:
            self._worker = session.worker_pid
            try:
                stop_if_abandoned()
                state = begin(session)
                while not isinstance(state, self._monty.MontyComplete):
                    if getattr(state, "function_name", None) in self._lookup and not state.is_os_function:
                        return _Paused(state.function_name, state.args, state.kwargs, state.dump())
                    state = state.resume_auto()  # Refuses files, the environment and unknown names.
                variables = session.dump() if self._lookup else b""
                return Ran(self._printed.output, state.output, variables=variables)
            except self._monty.MontyError as error:
                return self._explained(error, session)
            finally:
                self._worker = None

    def _explained(self, error: Any, session: Any) -> Ran:
        cause = error.exception()
        if isinstance(cause, TimeoutError) or getattr(error, "timed_out", False):
            return self.failed(f"The code ran for over {self._timeout:g} seconds. Look for an endless loop.")
        if isinstance(cause, MemoryError):
            return self.failed("The code used too much memory or printed too much. Work with less data.")
        if not isinstance(error, self._monty.MontyRuntimeError | self._monty.MontySyntaxError):
            return self.failed(f"The sandbox stopped: {error}. Write simpler code.")
        frames = error.traceback()[-1:]
        where = "".join(f" (line {frame.line}: {(frame.source_line or '').strip()})" for frame in frames)
        is_lack = isinstance(cause, ImportError | NotImplementedError | PermissionError)
        advice = LACKS if is_lack or "not supported" in str(error) else "Correct the code."
        return self.failed(f"{error.display('type-msg')}{where}. {advice}", session.dump())


def _named_stub(name: str) -> Callable[..., None]:
    def stub(*_: Any, **__: Any) -> None:
        raise NotImplementedError

    stub.__name__ = name
    return stub
