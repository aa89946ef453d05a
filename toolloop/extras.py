"""Packages that only some features need. The pack never installs one itself."""

import importlib
import sys
from typing import Any

from .errors import ToolLoopError

# By module: what needs it, and what to install.
EXTRAS = {
    "mcp.client.client": ("MCP", "mcp>=2.3,<3"),
    "docx": ("Reading Word files", "python-docx"),
    "ddgs": ("Search with no key", "ddgs"),
}


class MissingExtra(ToolLoopError):
    pass


def extra(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        feature, requirement = EXTRAS[module]
        raise MissingExtra(
            f"{feature} needs one more package. Run this, and restart ComfyUI: "
            f'"{sys.executable}" -m pip install "{requirement}"'
        ) from None
