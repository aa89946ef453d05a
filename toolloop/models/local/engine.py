"""One loaded model: its chat template, its weights and the attention cache of its last request."""

import contextlib
import functools
import inspect
import re
from pathlib import Path
from typing import Any

import jinja2
import llguidance.hf
import torch
import transformers

from ...chat import Usage
from ...errors import ContextOverflow, RunEnded, ToolLoopError
from ...events import Streamed
from ...schemas import Json
from ..base import Finished, Odds, Request, Sent, Traits, Turn
from ..faults import template_refusal
from .files import Job
from .grammar import GrammarMask, shared_prefix
from .hardware import best_dtype, pack_for_cpu

DRAFTED_TOKENS = 10
"""Calls mostly copy names and values from the prompt, so guessing ahead from it pays."""
UNKNOWN_WINDOW = 4096

# ComfyUI accepts any transformers from 4.50 on, and these two options have been renamed since.
DTYPE_OPTION = "dtype" if hasattr(transformers.PretrainedConfig(), "dtype") else "torch_dtype"
_PREPARE = inspect.signature(transformers.GenerationMixin.prepare_inputs_for_generation)
CACHE_OPTION = "cache" if "cache" in _PREPARE.parameters else "past_key_values"


class Engine:
    def __init__(self, folder: Path, name: str, device: str) -> None:
        self._name = name
        self._device = torch.device(device)
        try:
            config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
            sees = hasattr(config, "vision_config")
            reader: Any = transformers.AutoProcessor if sees else transformers.AutoTokenizer
            kind: Any = (
                transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
            )
            self._processor = reader.from_pretrained(folder, trust_remote_code=False)
            dtype = best_dtype(self._device)
            self._model = kind.from_pretrained(
                folder, trust_remote_code=False, use_safetensors=True, **{DTYPE_OPTION: dtype}
            )
        except (OSError, ValueError, KeyError, ImportError) as error:
            raise ToolLoopError(
                f"transformers {transformers.__version__} cannot load {name} as a chat model: "
                f"{str(error).splitlines()[0][:300]} Choose another, or serve it and use API Model."
            ) from None
        self._tokenizer = getattr(self._processor, "tokenizer", self._processor)
        template = str(self._processor.chat_template or "")
        if not template:
            raise ToolLoopError(f"{name} has no chat template. Choose its Instruct or Chat version.")
        self._text_config = config.get_text_config()
        self._window = getattr(self._text_config, "max_position_embeddings", UNKNOWN_WINDOW)
        self.traits = Traits(
            native_tools=bool(re.search(r"\{%[^%]*\btools\b", template)),
            vision=sees,
            parameters=self._model.num_parameters(),
            template=template,
            constrains_after_trigger=True,
            window=self._window,
        )
        # Only a cache of plain, full attention can be cut back to any token.
        layers = set(getattr(self._text_config, "layer_types", None) or ["full_attention"])
        self._rewinds = not (
            sees
            or layers != {"full_attention"}
            or getattr(self._text_config, "sliding_window", None)
            or getattr(self._model, "_is_stateful", False)
        )
        self._weights = int(self._model.get_memory_footprint())
        self._cached: tuple[list[int], Any] = ([], None)
        pack_for_cpu(self._model, self._device)

    @property
    def memory_to_load(self) -> int:
        on_device = self._model.device.type == self._device.type
        return 0 if on_device else self._weights

    def leave_device(self) -> None:
        if self._device.type != "cpu":
            self._cached = ([], None)
            self._model.to("cpu")

    def generate(self, request: Request, job: Job) -> None:
        # Not an `except`, in which the error would still hold the failed step's tensors.
        with contextlib.suppress(torch.cuda.OutOfMemoryError):
            return self._generate(request, job)
        self.leave_device()
        torch.cuda.empty_cache()
        raise RunEnded(
            f"The GPU ran out of memory for {self._name}, whose weights take {self._weights / 1e9:.1f} GB. "
            "Choose a smaller model or a shorter chat, or serve a quantised copy with Ollama."
        )

    def _generate(self, request: Request, job: Job) -> None:
        prompt = self._render(request)
        job.send(Sent(prompt))
        images = [picture.for_model for turn in request.turns for picture in turn.images]
        inputs = self._processor(
            text=prompt,
            add_special_tokens=False,
            return_tensors="pt",
            **({"images": images} if images else {}),
        )
        inputs.pop("token_type_ids", None)
        tokens = inputs["input_ids"][0].tolist()
        if len(tokens) >= self._window:
            raise ContextOverflow(
                f"The chat has {len(tokens)} tokens, and {self._name} reads {self._window} at most. "
                "Shorten it, or choose a model with a larger window."
            )
        job.send(Usage(1, len(tokens), 0))
        if prompt.rstrip().endswith("<think>"):
            job.send(Streamed("<think>"))
        limit = min(request.sampling.max_tokens or self._window, self._window - len(tokens))
        streamer = _Streamer(self._tokenizer, self._end_tokens, len(tokens), job)
        options = self._options(request, tokens, job)
        # Checked at every layer, so that Cancel also ends the reading of a long prompt.
        layers = (each for each in self._model.modules() if type(each).__name__.endswith(("Layer", "Block")))
        hooks = [layer.register_forward_pre_hook(lambda *_: job.check()) for layer in layers]
        if self._rewinds:
            skip = functools.partial(_skip_cached, options[CACHE_OPTION].get_seq_length(), tokens)
            hooks.append(self._model.register_forward_pre_hook(skip, with_kwargs=True))
        devices = [self._device] if self._device.type == "cuda" else []
        try:
            # Forked, so that our seed does not become the image sampler's.
            with torch.inference_mode(), torch.random.fork_rng(devices):
                if request.sampling.seed is None:
                    torch.seed()
                else:
                    torch.manual_seed(request.sampling.seed % 2**63)
                self._model.to(self._device)
                inputs = inputs.to(self._device, self._model.dtype) if images else inputs.to(self._device)
                self._model.generate(**inputs, **options, max_new_tokens=limit, streamer=streamer)
        finally:
            for hook in hooks:
                hook.remove()
            if streamer.tokens and self._rewinds:
                self._cached = (tokens + streamer.tokens[:-1], options[CACHE_OPTION])
        job.send(Finished(out_of_tokens=not streamer.ended))

    def _render(self, request: Request) -> str:
        options: Json = {"tokenize": False, "add_generation_prompt": True}
        if request.tools:
            options["tools"] = [{"type": "function", "function": t.definition} for t in request.tools]
        if request.sampling.thinking is not None:
            options["enable_thinking"] = request.sampling.thinking
        try:
            return str(
                self._processor.apply_chat_template(list(map(self._message, request.turns)), **options)
            )
        except jinja2.TemplateError as error:
            cause = f"The chat template of {self._name} refuses this chat: {error}."
            raise template_refusal(cause, request) from None

    def _message(self, turn: Turn) -> Json:
        message: Json = {"role": turn.role, "content": turn.text}
        if self.traits.vision:
            message["content"] = [
                *({"type": "image"} for _ in turn.images),
                {"type": "text", "text": turn.text},
            ]
        if turn.role == "tool":
            message |= {"name": turn.calls[0].name, "tool_call_id": turn.calls[0].id}
        elif turn.calls:
            message["tool_calls"] = [
                {"id": call.id, "type": "function", "function": call.as_json()} for call in turn.calls
            ]
        return message

    def _options(self, request: Request, tokens: list[int], job: Job) -> Json:
        processors: list[Any] = []
        if request.wants_odds:
            processors.append(functools.partial(self._send_odds, job, len(tokens)))
        if request.constraint:
            processors.append(GrammarMask(self._vocabulary, request.constraint, len(tokens)))
        options: Json = {
            "logits_processor": transformers.LogitsProcessorList(processors),
            "eos_token_id": self._end_tokens,
            "pad_token_id": self._end_tokens[0],
        }
        if (temperature := request.sampling.temperature) is not None:
            options |= (
                {"do_sample": True, "temperature": temperature} if temperature else {"do_sample": False}
            )
        if self._rewinds:
            options[CACHE_OPTION] = self._cache_for(tokens)
            options |= {"prompt_lookup_num_tokens": DRAFTED_TOKENS, "max_matching_ngram_size": 5}
        return options

    def _cache_for(self, tokens: list[int]) -> Any:
        """Keeps what this prompt shares with the last, which in a loop is nearly all of it."""
        (known, cache), self._cached = self._cached, ([], None)
        kept = shared_prefix(known, tokens[:-1])
        if not kept:
            return transformers.DynamicCache()
        # One by one, since a request that was stopped in mid-token leaves them uneven.
        for layer in getattr(cache, "layers", [cache]):
            if surplus := layer.get_seq_length() - kept:
                layer.crop(-surplus)
        return cache

    def _send_odds(self, job: Job, first: int, tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        # Drafts are tried against processors too, with made-up scores that are all equal.
        if tokens.shape[1] == first and scores.min() < scores.max():
            best = scores[0].float().log_softmax(-1).topk(20)
            words = map(self._tokenizer.decode, best.indices)
            job.send(Odds(dict(zip(words, best.values.tolist(), strict=True))))
        return scores

    @functools.cached_property
    def _end_tokens(self) -> list[int]:
        listed = self._model.generation_config.eos_token_id
        ends = [*(listed if isinstance(listed, list) else [listed]), self._tokenizer.eos_token_id]
        return [token for token in dict.fromkeys(ends) if token is not None]

    @functools.cached_property
    def _vocabulary(self) -> llguidance.LLTokenizer:
        size = max(self._text_config.vocab_size, len(self._tokenizer))
        return llguidance.hf.from_tokenizer(self._tokenizer, size, self._end_tokens)


def _skip_cached(cached: int, prompt: list[int], _: Any, __: Any, inputs: Json) -> None:
    """When it drafts tokens, transformers 5 feeds in the whole prompt again, cached or not."""
    if cached and inputs["input_ids"][0, : len(prompt)].tolist() == prompt:
        for name in ("input_ids", "position_ids"):
            if inputs.get(name) is not None:
                inputs[name] = inputs[name][..., cached:]


class _Streamer:
    """Sends text as it is made. Special tokens stay in it, since some models call tools with them."""

    def __init__(self, tokenizer: Any, end_tokens: list[int], prompt_length: int, job: Job) -> None:
        self._tokenizer = tokenizer
        self._end_tokens = end_tokens
        self._prompt_length = prompt_length
        self._job = job
        self._prompt_seen = False
        self._context_from = self._sent = 0
        self.tokens: list[int] = []
        self.ended = False

    def put(self, value: torch.Tensor) -> None:
        if not self._prompt_seen:
            self._prompt_seen = True
            return
        for token in value.flatten().tolist():
            self.ended = self.ended or token in self._end_tokens
            if not self.ended:
                self.tokens.append(token)
        # A token's text depends on the one before it, and a character can span several tokens.
        old = self._decode(self.tokens[self._context_from : self._sent])
        new = self._decode(self.tokens[self._context_from :])
        if len(new) > len(old) and not new.endswith("\ufffd"):
            self._context_from, self._sent = self._sent, len(self.tokens)
            self._job.send(Streamed(new[len(old) :]))
        self._job.send(Usage(1, self._prompt_length, len(self.tokens) + self.ended))

    def end(self) -> None:
        pass

    def _decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False))
