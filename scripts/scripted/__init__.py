"""A loopback server that plays a model from a script, in each of the four wire formats."""

from .lines import Fail, Line, Say, call
from .server import ScriptedServer, scripted_server

__all__ = ["Fail", "Line", "Say", "ScriptedServer", "call", "scripted_server"]
