"""Custom nodes for the tests, written the old way, as most of other people's are."""

import asyncio
import json
import urllib.request

import comfy.model_management
import execution
import torch
from aiohttp import web
from server import PromptServer

import nodes

from .sampling import NODE_CLASS_MAPPINGS

log = []


@PromptServer.instance.routes.get("/test/log")
async def take_log(_):
    taken, log[:] = log[:], []
    return web.json_response(taken)


@PromptServer.instance.routes.post("/test/validate")
async def validate(request):
    _, error, _, node_errors = await execution.validate_prompt("test", await request.json(), None)
    return web.json_response(node_errors or error or {})


def node(inputs, outputs, **attributes):
    def register(function):
        declared = {
            name: kind if isinstance(kind, tuple) else (kind, {}) for name, kind in dict(inputs).items()
        }
        members = {"INPUT_TYPES": classmethod(lambda _: {"required": declared}), "RETURN_TYPES": outputs}
        members |= {"FUNCTION": "run", "CATEGORY": "test", "run": staticmethod(function), **attributes}
        NODE_CLASS_MAPPINGS[function.__name__] = type(function.__name__, (), members)

    return register


@node({"value": "*", "label": "STRING"}, ("*",))
def Logged(value, label):
    log.append([label, value if isinstance(value, str | int | float) else None])
    return (value,)


@node({"items": "STRING"}, ("*",), OUTPUT_IS_LIST=(True,))
def ListOf(items):
    return (json.loads(items),)


@node({"a": "INT", "b": "INT"}, ("INT", "BOOLEAN"))
def SumAndAtLeast(a, b):
    return a + b, a >= b


def _fail_on(text):
    if text == "out of memory":
        raise comfy.model_management.OOM_EXCEPTION(text)
    if text == "bad":
        raise ValueError("that is bad")
    return (f"{text} is fine",)


@node({"text": "STRING"}, ("STRING",))
def Fussy(text):
    return _fail_on(text)


@node({"text": "STRING"}, ("STRING",))
async def FussyAsync(text):
    await asyncio.sleep(0.01)
    return _fail_on(text)


@node({"text": "STRING", "url": "STRING"}, ("IMAGE",))
def AsksOllamaWhatIsLoaded(text, url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/api/ps") as response:
        log.append(["loaded", [model["name"] for model in json.load(response)["models"]]])
    return (torch.zeros(1, 8, 8, 3),)


# Stand-ins for the nodes that need a checkpoint, with the real ones' inputs.
@node({"ckpt_name": "STRING"}, ("MODEL", "CLIP", "VAE"))
def StandInCheckpointLoaderSimple(ckpt_name):
    log.append(["checkpoint", ckpt_name])
    return "model", "clip", "vae"


@node(nodes.CLIPTextEncode.INPUT_TYPES()["required"], ("CONDITIONING",))
def StandInCLIPTextEncode(text, clip):
    return (text,)


@node(nodes.KSampler.INPUT_TYPES()["required"], ("LATENT",))
def StandInKSampler(positive, seed, **_):
    log.append(["sampled", [positive, seed]])
    return (seed,)


@node(nodes.VAEDecode.INPUT_TYPES()["required"], ("IMAGE",))
def StandInVAEDecode(samples, vae):
    return (torch.rand(1, 64, 64, 3, generator=torch.Generator().manual_seed(samples)),)
