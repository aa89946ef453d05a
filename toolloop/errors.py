"""What can go wrong. Every message names the cause and the remedy."""


class ToolLoopError(Exception):
    """Fails the run."""


class ToolError(ToolLoopError):
    """A tool could not do what it was asked. The model reads the message as the result."""


class RunEnded(ToolLoopError):
    """Fails the run even when a tool raises it."""


class Passing(ToolLoopError):
    """A fault that may be gone at the next try, perhaps after the `wait` that the server asked for."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Refused(ToolLoopError):
    """A server turned down one feature of a request, and may take the request without it."""


class ToolsRefused(Refused):
    pass


class ConstraintRefused(Refused):
    pass


class ImagesRefused(Refused):
    pass


class SystemRefused(Refused):
    pass


class ContextOverflow(ToolLoopError):
    """The request is longer than the model's window."""


class NoValidReply(ToolLoopError):
    """The server works, but this one request led to nothing usable."""
