"""The options of a render."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as check
from ._arguments import Color


class RenderOptions(TypedDict, total=False):
    """The keyword arguments of `Scene.render`."""

    samples: Literal[1, 4, 8]
    background: Color | ArrayLike | None
    lights: Literal["auto", "file", "studio"]
    ambient: float
    shadows: bool
    shading: Literal["lit", "unlit", "wireframe", "depth", "normals", "uvs", "mip", "overdraw", "tiles", "clipped"]
    cull: Literal["auto", "back", "front", "none"]
    region: tuple[int, int, int, int] | None
    work_limit: int


def _region(name: str, value: object) -> list[int]:
    values = check.numeric(name, value)
    check.check_shape(name, values, (4,))
    return [check.integer(f"each value of {name}", number, 0, check.MAX_SIDE) for number in values.tolist()]


_word = partial(check.instance, kind=str)

# The extension module knows the choices for each word.
_CHECKS: dict[str, Callable[[str, object], object]] = {
    "samples": lambda name, value: str(check.integer(name, value, 1, 8)),
    "background": check.color,
    "lights": _word,
    "ambient": partial(check.number, low=0),
    "shadows": check.flag,
    "shading": _word,
    "cull": _word,
    "region": _region,
    "work_limit": partial(check.integer, low=0, high=2**64 - 1),
}


def _is_image(background: object) -> bool:
    if isinstance(background, str):
        # A CSS color has a full stop only inside brackets.
        return "." in background and "(" not in background
    return isinstance(background, os.PathLike) or check.numeric("background", background).ndim > 1


def checked_options(
    options: Mapping[str, object], camera_count: int, size: tuple[int, int]
) -> tuple[dict[str, Any], NDArray[np.uint8] | None]:
    """Return the options as the extension module takes them, and the background if it is an image."""
    checked: dict[str, Any] = {}
    image = None
    for name, value in options.items():
        if name not in _CHECKS:
            raise TypeError(f"there is no option {name!r}; the options are {', '.join(_CHECKS)}")
        if name == "background" and value is not None and _is_image(value):
            image = value
        elif value is not None:
            checked[name] = _CHECKS[name](name, value)
    if image is None:
        return checked, None

    width, height = size
    shapes = [(height, width, 3), (camera_count, height, width, 3), (height, width), (height, width, 4)]
    photograph = check.pixels("background", image, *shapes)
    if photograph.ndim == 2:
        photograph = np.repeat(photograph[..., None], 3, axis=-1)
    if photograph.shape[-1] == 4 and photograph[..., 3].min() < 255:
        raise ValueError("background must be opaque, but the image has transparent pixels")
    left, top, width, height = checked.get("region", (0, 0, width, height))
    return checked, check.contiguous(photograph[..., top : top + height, left : left + width, :3], np.uint8)
