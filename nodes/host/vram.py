"""Hands the GPU back and forth between language models and ComfyUI's own.

A language model gives it up only when something else needs it, so a list or a loop loads it once.
"""

import asyncio
import contextlib
import functools
from collections import Counter
from collections.abc import AsyncGenerator
from typing import Any

import comfy.model_management as host
from comfy_execution.progress import ProgressHandler, get_progress_state

from ...toolloop.models.base import Model, Piece, Request, Traits
from ...toolloop.models.local import forget_local_models
from ...toolloop.network import run_state
from .graph import PREFIX, node_class, running_graph

WORKING_MEMORY = 1.2
"""What a model takes once it runs, as a multiple of its weights."""
ALL_MEMORY = 1e30
"""What ComfyUI asks to free when the user presses one of its unload buttons."""

_PLAIN_TYPES = {"STRING", "INT", "FLOAT", "BOOLEAN", "COMBO", "*", "COMFY_MATCHTYPE_V3", "COMFY_AUTOGROW_V3"}

_free_memory = host.free_memory
_holders: dict[str, Model] = {}
_busy: Counter[str] = Counter()


def device() -> str:
    return str(host.get_torch_device())


class SharingGpu(Model):
    """Makes room before `model` loads. If it `yields`, it is unloaded when the room is needed."""

    def __init__(self, model: Model, *, yields: bool = True) -> None:
        self.name, self.parallel = model.name, model.parallel
        self._model = model
        self._yields = yields

    def __repr__(self) -> str:
        return repr(self._model)

    async def traits(self) -> Traits:
        return await self._model.traits()

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        key = repr(self)
        _busy[key] += 1
        try:
            await self._take_gpu(key)
            async with contextlib.aclosing(self._model.stream(request)) as pieces:
                async for piece in pieces:
                    yield piece
        finally:
            _busy[key] -= 1

    async def _take_gpu(self, key: str) -> None:
        state = await run_state()
        async with state.setdefault("taking the gpu", asyncio.Lock()):
            # Once a run as well, since a server may have unloaded the model by itself.
            if (self._yields and key not in _holders) or not state.get(("took the gpu", key)):
                if weights := await self._model.memory_to_load():
                    _make_room(weights * WORKING_MEMORY + host.minimum_inference_memory())
                state["took the gpu", key] = True
                get_progress_state().register_handler(_BeforeImageNodes(PREFIX + "vram"))
        if self._yields:
            _holders[key] = self._model
        else:
            _holders.pop(key, None)


def _make_room(needed: float) -> None:
    """Other language models leave only if ComfyUI's own do not free enough."""
    gpu = host.get_torch_device()
    _free_memory(needed, gpu)
    host.soft_empty_cache()
    if host.get_free_memory(gpu) < needed:
        _hand_over()


def _hand_over() -> None:
    """A model in mid-reply stays: the next node that needs the GPU finds it idle."""
    idle = [key for key in _holders if not _busy[key]]
    for key in idle:
        _holders.pop(key).unload()
    if idle:
        host.soft_empty_cache()


class _BeforeImageNodes(ProgressHandler):
    """Covers nodes that use the GPU without asking ComfyUI for memory."""

    def start_handler(self, node_id: str, state: Any, prompt_id: str) -> None:
        if _holders and _may_need_gpu(running_graph().class_type(node_id)):
            _hand_over()


@functools.cache
def _may_need_gpu(class_type: str) -> bool:
    """Nodes that only handle text and numbers do not, nor do those that show or save images."""
    if class_type.startswith(PREFIX):
        return False
    node = node_class(class_type)
    declared = node.INPUT_TYPES()
    inputs = [spec[0] for group in ("required", "optional") for spec in declared.get(group, {}).values()]
    if getattr(node, "OUTPUT_NODE", False):
        kinds = [kind for kind in inputs if kind not in ("IMAGE", "MASK")]
    else:
        kinds = [*inputs, *node.RETURN_TYPES]
    return any(isinstance(kind, str) and not _PLAIN_TYPES.issuperset(kind.split(",")) for kind in kinds)


def hand_over_when_comfyui_needs_memory() -> None:
    """ComfyUI evicts only its own models, and has no hook. Every load and unload passes through here."""

    @functools.wraps(_free_memory)
    def free_memory(memory_required: float, *rest: Any, **options: Any) -> Any:
        _hand_over()
        if memory_required >= ALL_MEMORY and not _busy.total() and not host.DISABLE_SMART_MEMORY:
            forget_local_models()
        return _free_memory(memory_required, *rest, **options)

    host.free_memory = free_memory
