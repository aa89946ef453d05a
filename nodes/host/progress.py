"""Keeps ComfyUI's account of a run small and true while copies of nodes run."""

from typing import Any

from comfy_execution.progress import get_progress_state

COPY_MARK = "~"


def forget_copies() -> None:
    """ComfyUI resends the state of every node run so far, at each node. Copies make that quadratic."""
    table = getattr(get_progress_state(), "nodes", None)
    if isinstance(table, dict):
        for node in [node for node in table if node.startswith(COPY_MARK)]:
            del table[node]


def blame_canvas_nodes() -> None:
    """ComfyUI pins a copy's error on the node that made the copy. This pins it on the one copied."""
    prompt: Any = get_progress_state().dynprompt
    if "get_real_node_id" not in vars(prompt):
        parents, displayed = prompt.ephemeral_parents, prompt.ephemeral_display

        def real_node_id(node: str) -> str:
            while node in parents:
                node = displayed[node] if node.startswith(COPY_MARK) else parents[node]
            return node

        prompt.get_real_node_id = real_node_id
