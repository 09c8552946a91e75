"""Explain unpredicted change, and interpret conflicting hypotheses. See `reasoner.api`."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from reasoner.public import *  # noqa: F403
    from reasoner.public import next as next
else:

    def __getattr__(name):
        """Load the API on first use, so that the command line starts before its libraries do."""
        public = import_module("reasoner.public")
        if name not in (*public.__all__, "next", "__all__"):
            raise AttributeError(f"module 'reasoner' has no attribute {name!r}")
        return getattr(public, name)

    def __dir__():
        return [*__getattr__("__all__"), "next"]
