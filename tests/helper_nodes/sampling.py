"""What ComfyUI's real sampler needs, and routes that show the GPU and make it as small as a user's."""

import gc

import comfy.model_management as host
import comfy.model_patcher
import comfy.supported_models
import torch
from aiohttp import web
from server import PromptServer

SD15 = {
    "use_checkpoint": False,
    "image_size": 32,
    "in_channels": 4,
    "out_channels": 4,
    "model_channels": 320,
    "num_res_blocks": [2, 2, 2, 2],
    "channel_mult": [1, 2, 4, 4],
    "transformer_depth": [1, 1, 1, 1, 1, 1, 0, 0],
    "transformer_depth_middle": 1,
    "transformer_depth_output": [1] * 9 + [0] * 3,
    "context_dim": 768,
    "use_spatial_transformer": True,
    "use_linear_in_transformer": False,
    "legacy": False,
    "adm_in_channels": None,
}
ballast, while_sampling = [], []


def on_gpu():
    language_models = [each for each in gc.get_objects() if type(each).__name__ == "LlamaForCausalLM"]
    return {
        "language_models": sum(any(p.is_cuda for p in each.parameters()) for each in language_models),
        "sampler_gb": sum(each.model.loaded_size() for each in host.current_loaded_models) / 1e9,
        "held_gb": (torch.cuda.memory_reserved() - sum(map(len, ballast))) / 1e9,
    }


@PromptServer.instance.routes.get("/test/gpu")
async def look(_):
    seen, while_sampling[:] = while_sampling[:], []
    return web.json_response(on_gpu() | {"while_sampling": seen})


@PromptServer.instance.routes.post("/test/gpu")
async def leave_free(request):
    ballast.clear()
    torch.cuda.empty_cache()
    if gigabytes := await request.json():
        size = torch.cuda.mem_get_info()[0] - int(gigabytes * 1e9)
        ballast.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
    return web.Response()


class RandomCheckpoint:
    """Stable Diffusion 1.5's own network, with random weights."""

    RETURN_TYPES, FUNCTION, CATEGORY = ("MODEL",), "run", "test"

    @classmethod
    def INPUT_TYPES(cls):
        return {"required": {}}

    def run(self):
        config = comfy.supported_models.SD15(SD15)
        config.set_inference_dtype(host.unet_dtype(), None)
        model, chance = config.get_model({}), torch.Generator().manual_seed(0)
        for weights in model.diffusion_model.parameters():
            weights.data.normal_(0, 0.01, generator=chance)
        patcher = comfy.model_patcher.ModelPatcher(model, host.get_torch_device(), torch.device("cpu"))
        patcher.set_model_sampler_post_cfg_function(
            lambda step: while_sampling.append(on_gpu()) or step["denoised"]
        )
        return (patcher,)


class BlankConditioning:
    RETURN_TYPES, FUNCTION, CATEGORY = ("CONDITIONING",), "run", "test"

    @classmethod
    def INPUT_TYPES(cls):
        return {"required": {"text": ("STRING", {})}}

    def run(self, text):
        return ([[torch.zeros(1, 77, 768), {}]],)


class Describe:
    RETURN_TYPES, FUNCTION, CATEGORY = ("STRING",), "run", "test"

    @classmethod
    def INPUT_TYPES(cls):
        return {"required": {"latent": ("LATENT", {})}}

    def run(self, latent):
        return (f"A latent with a mean of {latent['samples'].mean():.3f}.",)


NODE_CLASS_MAPPINGS = {each.__name__: each for each in (RandomCheckpoint, BlankConditioning, Describe)}
