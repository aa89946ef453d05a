"""What the page asks of the pack."""

from aiohttp import web
from server import PromptServer

from ...toolloop import ToolLoopError
from ...toolloop.templates import Template


async def _template_variables(request: web.Request) -> web.Response:
    try:
        return web.json_response(Template((await request.json())["template"]).variables)
    except (ToolLoopError, ValueError, LookupError, TypeError) as error:
        return web.json_response({"error": str(error)}, status=422)


def register() -> None:
    PromptServer.instance.routes.post("/toolloop/template-variables")(_template_variables)
