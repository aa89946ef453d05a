"""Where a person steps in."""

from typing import Any

from comfy_api.latest import io
from PIL import Image, ImageOps

from ..toolloop import Chat, Picture, Tool, ToolLoopError
from ..toolloop.approval import with_verdicts
from ..toolloop.tools.tool import text_parameters
from .host import folders, people
from .host.expansion import SKIP
from .host.node import Here, LiveNode, Node
from .host.tensors import tensors
from .knowledge import files_fingerprint
from .sockets import ChatSocket
from .tools import TOOLS_OUTPUT
from .widgets import integer, line, text

WAIT = integer(
    "timeout",
    "Seconds to wait for you. After that the run fails.",
    people.DEFAULT_WAIT_SECONDS,
    1,
    86400,
    advanced=True,
)


async def approved(here: Here, chat: Chat, timeout: int = people.DEFAULT_WAIT_SECONDS) -> Chat:
    if not chat.pending:
        return chat
    question = {"node": here.canvas_id, "calls": [call.as_json() for call in chat.pending]}
    return await people.ask(question, lambda verdicts: with_verdicts(chat, verdicts), timeout)


class Approve(Node):
    """Waits for you to allow, edit or refuse the model's calls, or a text such as an image prompt."""

    title, group = "Approve", "people"
    inputs = [
        ChatSocket.Input("chat", optional=True, tooltip="From the LLM, on its way to Run Tools."),
        io.String.Input(
            "text", optional=True, force_input=True, tooltip="A text to check before it is used."
        ),
        WAIT,
    ]
    outputs = [
        ChatSocket.Output("chat", tooltip="For Run Tools. The model reads why a call was refused."),
        io.String.Output(
            "text", tooltip="The text as you left it. If you refuse it, what it feeds is skipped."
        ),
    ]
    flags = {"not_idempotent": True, "search_aliases": ["pause", "edit", "human"]}

    @staticmethod
    async def run(
        here: Here, /, timeout: int, chat: Chat | None = None, text: str | None = None
    ) -> tuple[Any, ...]:
        if chat is None and text is None:
            raise ToolLoopError("It has nothing to approve. Connect a chat or a text.")
        if text is not None:
            question = {"node": here.canvas_id, "text": text}
            text = await people.ask(question, lambda answer: None if answer is None else str(answer), timeout)
        return await approved(here, chat, timeout) if chat else SKIP, SKIP if text is None else text


class AskUserTool(LiveNode):
    """Gives the model ask_user(question), which waits for your answer."""

    title, group = "Ask User Tool", "people"
    inputs = [WAIT]
    outputs = [TOOLS_OUTPUT]

    @staticmethod
    async def run(here: Here, /, timeout: int) -> tuple[Any, ...]:
        node = here.canvas_id

        async def ask(arguments: dict[str, Any]) -> str:
            answer = await people.ask({"node": node, **arguments}, lambda answer: str(answer or ""), timeout)
            return answer or "The user gave no answer."

        parameters = text_parameters(question="One short question.")
        return ((Tool("ask_user", "Ask the user for something that only they know.", parameters, ask),),)


class ChatInput(Node):
    """Where the chat panel's message enters the workflow."""

    title, group = "Chat Input", "people"
    inputs = [
        text("message", "What you last typed in the chat panel."),
        line("picture", "The image that you last dropped there, in ComfyUI's input folder. Empty: none."),
    ]
    outputs = [
        io.String.Output("text", tooltip="For the prompt of LLM or Agent."),
        io.Image.Output("images", tooltip="For the images of LLM or Agent."),
    ]

    @classmethod
    def fingerprint_inputs(cls, picture: str | None = "", **_: Any) -> str:
        return "" if picture == "" else files_fingerprint(picture)

    @staticmethod
    async def run(here: Here, /, message: str, picture: str) -> tuple[Any, ...]:
        if not picture.strip():
            return message, None
        try:
            with Image.open(folders.allowed_path(picture)) as image:
                return message, tensors([Picture(ImageOps.exif_transpose(image))])[0]
        except (OSError, Image.DecompressionBombError):
            raise ToolLoopError(
                f"{picture} cannot be read as an image. Choose another, or clear it."
            ) from None


NODES = [Approve, AskUserTool, ChatInput]
