"""Catches the errors of nodes in a tool's branch, for the model to read.

ComfyUI has no hook for that, so the function that runs a node is wrapped, once a Graph Tool is
first called. The wrapper acts on our copies alone. If the function is not as expected, nothing is
wrapped, and an error in a branch fails the run.
"""

import asyncio
import functools
import inspect
import logging
import weakref
from collections.abc import Iterable
from typing import Any

import comfy.model_management
import execution
from comfy_execution.graph_utils import ExecutionBlocker

from ...toolloop.errors import RunEnded
from .graph import Graph, running_graph

_catchers: "weakref.WeakKeyDictionary[Graph, dict[str, list[str]]]" = weakref.WeakKeyDictionary()


def catch(graph: Graph, nodes: Iterable[str], errors: list[str]) -> None:
    """A failure in `nodes`, or in what they expand into, goes to `errors` and skips what follows."""
    _wrap_host()
    _catchers.setdefault(graph, {}).update(dict.fromkeys(nodes, errors))


def _errors_for(graph: Graph, node: str | None) -> list[str] | None:
    catchers = _catchers.get(graph)
    while catchers and node is not None:
        if node in catchers:
            return catchers[node]
        node = graph.prompt.get_parent_node_id(node)
    return None


def _ends_the_run(error: Exception) -> bool:
    host = comfy.model_management
    return isinstance(error, host.InterruptProcessingException | MemoryError | RunEnded) or host.is_oom(error)


@functools.cache
def _wrap_host() -> None:
    run_node: Any = getattr(execution, "get_output_data", None)
    expected = ["prompt_id", "unique_id", "obj"]
    if (
        not inspect.iscoroutinefunction(run_node)
        or list(inspect.signature(run_node).parameters)[:3] != expected
    ):
        logging.warning("ToolLoop: in this ComfyUI, an error in a Graph Tool's branch fails the run.")
        return

    @functools.wraps(run_node)
    async def catching(prompt_id: str, unique_id: str, obj: Any, *rest: Any, **options: Any) -> Any:
        graph = running_graph()
        errors = _errors_for(graph, unique_id)
        if errors is None:
            return await run_node(prompt_id, unique_id, obj, *rest, **options)

        def caught(error: Exception) -> ExecutionBlocker:
            if _ends_the_run(error):
                raise error
            label = graph.label(unique_id)
            errors.append(str(error) if str(error).startswith(label) else f"{label}: {error}")
            logging.warning("ToolLoop: the model is told that %s", errors[-1])
            return ExecutionBlocker(None)

        async def settled(task: "asyncio.Task[Any]") -> Any:
            try:
                return await task
            except Exception as error:
                return caught(error)

        try:
            results, ui, expands, is_pending = await run_node(prompt_id, unique_id, obj, *rest, **options)
        except Exception as error:
            return [[caught(error)]] * len(obj.RETURN_TYPES), {}, False, False
        if is_pending:
            results = [asyncio.create_task(settled(r)) if isinstance(r, asyncio.Task) else r for r in results]
        return results, ui, expands, is_pending

    execution.get_output_data = catching
