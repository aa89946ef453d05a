import json
import re
import subprocess
import sys

from scripts.provision import PACK

SOURCE = [*PACK.glob("toolloop/**/*.py"), *PACK.glob("nodes/**/*.py")]
HOST = r"^\s*(?:from|import) (comfy\w*|folder_paths|execution|server|nodes)\b"


def test_only_the_host_folder_touches_comfyuis_internals():
    for file in SOURCE:
        imported = set(re.findall(HOST, file.read_text("utf-8"), re.MULTILINE))
        place = file.relative_to(PACK).parts
        assert "host" in place or imported <= ({"comfy_api"} if place[0] == "nodes" else set()), file


def test_importing_the_library_loads_nothing_heavy():
    code = "import json, sys, toolloop; print(json.dumps(list(sys.modules)))"
    loaded = set(json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=PACK)))
    assert not loaded & {"torch", "transformers", "numpy", "PIL", "mcp", "pypdf", "bs4", "pydantic_monty"}


def test_the_registrys_rules():
    for file in SOURCE:
        assert not re.search(
            r"(?<![\w.])(eval|exec)\(|import (subprocess|pickle)", file.read_text("utf-8")
        ), file
