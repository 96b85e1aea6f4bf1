"""A fast 3D renderer that needs no GPU and draws the same bytes on every machine."""

from ._native import VERSION as __version__
from ._threads import get_num_threads, set_num_threads

__all__ = ["__version__", "get_num_threads", "set_num_threads"]
