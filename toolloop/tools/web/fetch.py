"""fetch_page, and what any web reply looks like to a model."""

import io
from typing import Any

from ...errors import ToolError
from ...files import decoded
from ...images import Picture
from ...knowledge.reading import markdown_of, pdf_pages
from ...tasks import in_thread
from ..paging import PART, part_of
from ..tool import Output, Tool
from .guard import Page, Web


def fetch_tool(web: Web) -> Tool:
    async def run(arguments: dict[str, Any]) -> Output:
        url = arguments["url"].strip()
        output = await readable(await web.request("GET", url if "://" in url else f"https://{url}"))
        return Output(part_of(output.text, arguments.get("part", 1)), output.images)

    properties = {"url": {"type": "string", "description": "The page's address."}, "part": PART}
    return Tool("fetch_page", "Read a web page.", {"properties": properties, "required": ["url"]}, run)


async def readable(page: Page) -> Output:
    output = await in_thread(lambda: _readable(page))
    if page.status >= 400:
        raise ToolError(f"The site answered {page.status}: {output.text[:500]}")
    return output


def _readable(page: Page) -> Output:
    if page.kind in ("image/png", "image/jpeg", "image/webp", "image/gif"):
        return Output("", (Picture.from_bytes(page.data),))
    if page.kind == "application/pdf":
        return Output("\n\n".join(pdf_pages(io.BytesIO(page.data), "The page")))
    if "html" in page.kind:
        return Output(markdown_of(page.data, page.charset, page.url) or "The page has no text.")
    return Output(decoded(page.data, f"The page ({page.kind})"))
