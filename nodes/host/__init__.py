"""All that touches ComfyUI's internals."""
