"""Image files, and bounding boxes of masks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as check
from . import _native
from ._arguments import Size, StrPath


def read_image(path: StrPath, *, size: Size | None = None) -> NDArray[Any]:
    """Read a PNG, JPEG, WebP, BMP, TIFF, TGA or GIF file, and apply its EXIF orientation.

    Returns `uint8` with shape (H, W), (H, W, 3) or (H, W, 4), as the file has it. A 16-bit gray image gives `uint16`.
    With `size`, the middle of the image is cropped to that aspect ratio and resized to that width and height.
    """
    return _native.read_image(check.path("path", path), None if size is None else check.size(size))


def save_image(path: StrPath, image: ArrayLike) -> None:
    """Write a gray, RGB or RGBA image, or a mask, as .png, .jpg, .webp, .gif or .exr.

    `image` is `uint8`, floats from 0 to 1, or booleans, which become 0 and 255. The file is replaced atomically.
    """
    _native.save_image(check.path("path", path), check.pixels("image", image))


def save_depth(path: StrPath, depth: ArrayLike, *, unit: float = 0.001) -> None:
    """Write depth in meters as a 16-bit PNG, in millimeters by default. 0 stays 0.

    `unit` is the length of one step in meters. A depth of more than 65535 steps raises `ValueError`.
    """
    depth = check.array("depth", depth, np.float32, ("H", "W"))
    _native.save_depth(check.path("path", path), depth, check.size(depth.shape[::-1]), check.positive("unit", unit))


def bounding_boxes(masks: ArrayLike) -> NDArray[np.int32]:
    """Return `(x, y, width, height)` for each mask, as `cv2.boundingRect` and COCO do. An empty mask gives all -1.

    `masks` has shape (..., H, W), and the result has shape (..., 4).
    """
    masks = check.numeric("masks", masks)
    if masks.ndim < 2 or 0 in masks.shape[-2:]:
        raise ValueError(f"masks must have shape (..., H, W), not {masks.shape}")
    columns, rows = np.any(masks, axis=-2), np.any(masks, axis=-1)
    left, top = columns.argmax(-1), rows.argmax(-1)
    right = masks.shape[-1] - columns[..., ::-1].argmax(-1)
    bottom = masks.shape[-2] - rows[..., ::-1].argmax(-1)
    boxes = np.stack([left, top, right - left, bottom - top], axis=-1)
    return np.where(rows.any(-1, keepdims=True), boxes, -1).astype(np.int32)
