"""Real Ollama and llama.cpp servers with real models, for the tests and benchmarks."""

import contextlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .processes import free_port, serving
from .provision import HOME, run, say

CHATML = """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""

# Ollama offers native tool calling only for a model whose template renders `.Tools`.
CHATML_WITH_TOOLS = """{{- if .Tools }}<|im_start|>system
Call a function when the request needs one. The functions:
<tools>[{{ range .Tools }}{{ . }}{{ end }}]</tools>
Write calls as <tool_call>[{"name": ..., "arguments": {...}}]</tool_call><|im_end|>
{{ end }}
{{- range .Messages }}<|im_start|>{{ if eq .Role "tool" }}user{{ else }}{{ .Role }}{{ end }}
{{ .Content }}
{{- if .ToolCalls }}<tool_call>[
{{- range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{- end }}]</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""

OLLAMA_MODELS = {
    "smollm2-1.7b": ("HuggingFaceTB/SmolLM2-1.7B-Instruct", CHATML),
    "smollm2-1.7b-tools": ("HuggingFaceTB/SmolLM2-1.7B-Instruct", CHATML_WITH_TOOLS),
    "smollm2-360m": ("HuggingFaceTB/SmolLM2-360M-Instruct", CHATML),
}


def conda_program(package: str, program: str) -> Path:
    """Returns conda-forge's CPU build of a program, which is installed on first use."""
    path = HOME / package / "bin" / program
    if not path.exists():
        if not shutil.which("micromamba"):
            raise SystemExit(f"[toolloop] Put micromamba on PATH: it installs {package} for us.")
        say(f"Installing {package}")
        run("micromamba", "create", "-y", "-p", HOME / package, "-c", "conda-forge", f"{package}=*=cpu*")
    return path


@dataclass(frozen=True)
class Ollama:
    url: str

    def _command(self, *words: str | Path) -> "subprocess.CompletedProcess[str]":
        environment = {"OLLAMA_HOST": self.url, "HOME": str(HOME)}
        command = [conda_program("ollama", "ollama"), *words]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    def model(self, name: str) -> str:
        """Returns `name`, once the server has that model in 8 bits."""
        if self._command("show", name).returncode:
            from huggingface_hub import snapshot_download

            say(f"Importing {name} into Ollama")
            repository, template = OLLAMA_MODELS[name]
            weights = snapshot_download(
                repository, allow_patterns=["*.json", "*.safetensors"], ignore_patterns=["*/*"]
            )
            with tempfile.TemporaryDirectory(dir=HOME) as scratch:
                # Ollama refuses the links that the Hugging Face cache is made of.
                folder = shutil.copytree(weights, Path(scratch, "weights"))
                recipe = Path(scratch, "Modelfile")
                recipe.write_text(
                    f'FROM {folder}\nTEMPLATE """{template}"""\nPARAMETER stop <|im_end|>\n', "utf-8"
                )
                created = self._command("create", name, "-q", "q8_0", "-f", recipe)
            if created.returncode:
                raise SystemExit(f"[toolloop] Ollama could not import {name}: {created.stderr[-500:]}")
        return name

    def weights(self, name: str) -> str:
        recipe = self._command("show", "--modelfile", self.model(name)).stdout
        return next(line[5:] for line in recipe.splitlines() if line.startswith("FROM "))


@contextlib.contextmanager
def ollama() -> Iterator[Ollama]:
    url = f"http://127.0.0.1:{free_port()}"
    environment = {
        "HOME": str(HOME),
        "OLLAMA_HOST": url,
        "OLLAMA_MODELS": str(HOME / "ollama-models"),
        "OLLAMA_NO_CLOUD": "1",
    }
    with serving([conda_program("ollama", "ollama"), "serve"], url, HOME / "ollama.log", environment):
        yield Ollama(url)


@contextlib.contextmanager
def llama_server(weights: str) -> Iterator[str]:
    port = str(free_port())
    program = conda_program("llama.cpp", "llama-server")
    command: list[str | Path] = [program, "-m", weights, "--port", port, "-c", "4096"]
    with serving(command, f"http://127.0.0.1:{port}/health", HOME / "llama-server.log"):
        yield f"http://127.0.0.1:{port}/v1"
