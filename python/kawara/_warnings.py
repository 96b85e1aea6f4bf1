"""Reports repairs as Python warnings."""

import inspect
import warnings
from collections.abc import Iterable


class LoadWarning(UserWarning):
    """A file or a mesh has a defect that was repaired, or a feature that was ignored."""


def warn(messages: Iterable[str]) -> None:
    """Attribute each warning to the nearest caller outside this package."""
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level += 1
        frame = frame.f_back
    for message in messages:
        warnings.warn(message, LoadWarning, stacklevel=level)
