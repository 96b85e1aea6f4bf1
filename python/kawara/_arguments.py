"""Checks and converts arguments. Each error names the argument."""

import math
import numbers
import os
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

Color: TypeAlias = str | Sequence[float] | NDArray[Any]
"""A CSS color, sRGB values from 0 to 1, or a `uint8` array. A fourth value is the opacity."""
Size: TypeAlias = Sequence[int] | NDArray[np.integer[Any]]
"""Width and height in pixels, in OpenCV's order."""
StrPath: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float64]
Rgba: TypeAlias = tuple[float, float, float, float]

MAX_SIDE = 32_000
MAX_FLOAT = float(np.finfo(np.float32).max)
_PLAIN_PILLOW_MODES = ("L", "RGB", "RGBA", "F", "I", "I;16")

T = TypeVar("T")
Scalar = TypeVar("Scalar", bound=np.generic)


def instance(name: str, value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")
    return value


def flag(name: str, value: object) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} must be True or False, not {type(value).__name__}")
    return bool(value)


def choice(name: str, value: object, choices: Sequence[str]) -> str:
    word = instance(name, value, str)
    if word not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {word!r}")
    return word


def number(name: str, value: object, low: float = -MAX_FLOAT, high: float = MAX_FLOAT) -> float:
    if isinstance(value, (str, bytes)) or getattr(value, "shape", ()) != () or not hasattr(value, "__float__"):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    result = float(value)
    if not low <= result <= high:
        if not math.isfinite(result) or abs(result) > MAX_FLOAT:
            raise ValueError(f"{name} must be finite, not {result}")
        rule = f"at least {low:g}" if high == MAX_FLOAT else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be {rule}, not {result:g}")
    return result


def positive(name: str, value: object, below: float = math.inf) -> float:
    result = number(name, value)
    if not 0 < result < below:
        rule = "above 0" if below == math.inf else f"above 0 and below {below:g}"
        raise ValueError(f"{name} must be {rule}, not {result:g}")
    return result


def integer(name: str, value: object, low: int, high: int) -> int:
    if not isinstance(value, (int, numbers.Integral)) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be from {low} to {high}, not {value}")
    return int(value)


def path(name: str, value: object) -> str:
    if not isinstance(value, (str, bytes, os.PathLike)):
        raise TypeError(f"{name} must be a str or a path, not {type(value).__name__}")
    return os.fsdecode(value)


def numeric(name: str, value: object) -> NDArray[Any]:
    """Return `value` as an array of booleans, integers or floats. An array is not copied."""
    try:
        result = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if result.dtype.kind not in "biuf":
        found = result.dtype if isinstance(value, np.ndarray) else type(value).__name__
        raise TypeError(f"{name} must be an array of numbers, not {found}")
    return result


def check_shape(name: str, value: NDArray[Any], *shapes: tuple[int | str, ...]) -> None:
    """Raise an error unless `value` has one of the shapes, in which a letter stands for any length."""
    if value.shape in shapes:
        return
    for shape in shapes:
        if len(shape) == value.ndim and all(isinstance(a, str) or a == b for a, b in zip(shape, value.shape)):
            return
    wanted = " or ".join(str(shape).replace("'", "") for shape in shapes)
    raise ValueError(f"{name} must have shape {wanted}, not {value.shape}")


def contiguous(value: NDArray[Any], dtype: type[Scalar]) -> NDArray[Scalar]:
    """Return an array that Rust can read as a slice. It is a copy only if necessary."""
    result = np.ascontiguousarray(value, dtype)
    return result if result.flags.aligned else result.copy()


def array(name: str, value: object, dtype: type[Scalar], *shapes: tuple[int | str, ...]) -> NDArray[Scalar]:
    result = numeric(name, value)
    check_shape(name, result, *shapes)
    return contiguous(result, dtype)


def finite(name: str, value: object, *shapes: tuple[int | str, ...]) -> list[float]:
    """Return the numbers of a small array, row by row."""
    values: list[float] = array(name, value, np.float64, *shapes).ravel().tolist()
    if not all(map(math.isfinite, values)):
        raise ValueError(f"{name} must hold only finite numbers")
    return values


def vector(name: str, value: object) -> tuple[float, float, float]:
    x, y, z = finite(name, value, (3,), (3, 1), (1, 3))
    return x, y, z


def direction(name: str, value: object) -> tuple[float, float, float]:
    result = vector(name, value)
    if not any(result):
        raise ValueError(f"{name} must not be zero")
    return result


def pose(value: ArrayLike) -> Floats:
    """The extension module checks the values, which is faster than NumPy for 16 numbers."""
    return array("pose", value, np.float64, (4, 4))


def size(value: object) -> tuple[int, int]:
    width, height = finite("size", value, (2,))
    if not (1 <= width <= MAX_SIDE and 1 <= height <= MAX_SIDE and width.is_integer() and height.is_integer()):
        raise ValueError(f"size must be a width and a height from 1 to {MAX_SIDE} pixels, not ({width:g}, {height:g})")
    return int(width), int(height)


def fractions(name: str, values: NDArray[Any]) -> NDArray[Any]:
    """Return color values from 0 to 1. Only `uint8` means 0 to 255, because (1, 0, 0) could be either."""
    if values.dtype == np.uint8:
        return np.asarray(values / np.float32(255))
    if values.size and not (values.min() >= 0 and values.max() <= 1.001):
        raise ValueError(f"{name} must have values from 0 to 1, or be a uint8 array with values from 0 to 255")
    return values


def color(name: str, value: object) -> Rgba:
    if isinstance(value, str):
        try:
            r, g, b, *alpha = _native.parse_color(value)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    else:
        values = numeric(name, value)
        check_shape(name, values, (3,), (4,))
        r, g, b, *alpha = (min(float(value), 1.0) for value in fractions(name, values).tolist())
    return r, g, b, alpha[0] if alpha else 1.0


def pixels(name: str, value: object, *shapes: tuple[int | str, ...]) -> NDArray[np.uint8]:
    """Return an image as bytes. The default shapes are those of gray, RGB and RGBA images."""
    if isinstance(value, (str, os.PathLike)):
        raise TypeError(f"{name} must be an array, not a path; read the file with kawara.read_image")
    # Pillow's other modes give arrays of palette indices, or of channels that are not RGB.
    if hasattr(value, "mode") and hasattr(value, "convert") and value.mode not in _PLAIN_PILLOW_MODES:
        value = value.convert("RGBA")
    image = numeric(name, value)
    check_shape(name, image, *(shapes or [("H", "W"), ("H", "W", 3), ("H", "W", 4)]))
    if image.size == 0:
        raise ValueError(f"{name} must not be empty, but its shape is {image.shape}")
    if image.dtype.kind == "u" and image.dtype.itemsize == 2:
        raise TypeError(f"{name} must be uint8, or floats from 0 to 1, not {image.dtype}")
    if image.dtype != np.uint8:
        image = np.rint(np.minimum(fractions(name, image), 1) * np.float32(255))
    return contiguous(image, np.uint8)


def read_only(value: NDArray[Scalar]) -> NDArray[Scalar]:
    """A property returns a copy. Making it read-only stops `node.pose[0, 3] = 1` from silently doing nothing."""
    value.flags.writeable = False
    return value
