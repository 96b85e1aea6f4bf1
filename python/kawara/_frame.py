"""The result of a render."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from . import _arguments as check
from . import _native
from ._arguments import StrPath
from ._images import bounding_boxes, save_depth, save_image
from ._node import Node

OutputName = Literal["rgb", "rgba", "linear", "depth", "normals", "positions", "ids", "nodes", "triangle_ids"]

_MAX_SHOWN = 64
_SHOWN_IN_A_ROW = 8


class Frame:
    """The arrays that `Scene.render` was asked for. They are new, writable and contiguous.

    For a list of cameras, each array has a first axis with one item for each camera, and `frame[i]` is one camera's.
    All outputs but the colors are taken at the pixel's center, and are never blended along edges.

    Attributes:
        rgb: (H, W, 3) `uint8` sRGB, over black unless there is a background.
        rgba: (H, W, 4) `uint8` sRGB, with straight alpha.
        linear: (H, W, 4) `float32` linear light, unclamped, with premultiplied alpha.
        depth: (H, W) `float32`: the camera's z in meters, not the distance. 0 where nothing is hit.
        normals: (H, W, 3) `float32` unit vectors in world space that face the camera. 0 where nothing is hit.
        positions: (H, W, 3) `float64` points in world space. NaN where nothing is hit.
        ids: (H, W) `int32`: the object's `Node.id`. -1 where nothing is hit.
        nodes: (H, W) `int32`: the `Node.index` of the node that holds the mesh. -1 where nothing is hit.
        triangle_ids: (H, W) `int32`: the face's index in its mesh or file. -1 where nothing is hit.
    """

    __slots__ = ("__dict__", "_count")

    rgb: NDArray[np.uint8]
    rgba: NDArray[np.uint8]
    linear: NDArray[np.float32]
    depth: NDArray[np.float32]
    normals: NDArray[np.float32]
    positions: NDArray[np.float64]
    ids: NDArray[np.int32]
    nodes: NDArray[np.int32]
    triangle_ids: NDArray[np.int32]

    def __init__(self, arrays: dict[str, NDArray[Any]], count: int | None) -> None:
        self.__dict__ = arrays
        self._count = count

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in get_args(OutputName):
                raise AttributeError(f"this frame has no {name}; render it with outputs={(*vars(self), name)}")
            raise AttributeError(f"'Frame' object has no attribute {name!r}")

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        """The number of cameras in the list that was rendered."""
        if self._count is None:
            raise TypeError("this frame is of one camera, not of a list; its arrays are attributes, as in frame.rgb")
        return self._count

    def __getitem__(self, index: int) -> Frame:
        """One camera's frame. Its arrays are views of these."""
        index = range(len(self))[index]
        return Frame({name: array[index] for name, array in vars(self).items()}, None)

    def __iter__(self) -> Iterator[Frame]:
        return (self[index] for index in range(len(self)))

    def masks(self, objects: Iterable[Node | int]) -> NDArray[np.bool_]:
        """Return the visible pixels of each object, given as a node or an id, with shape (objects, H, W).

        A node means the same as for `Scene.amodal_masks`. This needs the output "ids", or "nodes" for a node that
        shares its id with others. For a list of cameras the shape is (cameras, objects, H, W).
        """
        if not isinstance(objects, Iterable):
            raise TypeError(f"objects must be a list of nodes or ids, not {type(objects).__name__}")
        objects = list(objects)
        has_nodes = "nodes" in vars(self)
        *cameras, height, width = (self.nodes if has_nodes else self.ids).shape
        masks = np.empty((*cameras, len(objects), height, width), np.bool_)
        for index, item in enumerate(objects):
            if isinstance(item, Node):
                output, values = item._mask_values(has_nodes)
            else:
                output, values = "ids", [check.integer("each of objects", item, -1, 2**31 - 1)]
            image = getattr(self, output)
            masks[..., index, :, :] = image == values[0] if len(values) == 1 else np.isin(image, values)
        return masks

    def boxes(self, objects: Iterable[Node | int]) -> NDArray[np.int32]:
        """Return `(x, y, width, height)` of each object's visible pixels, or all -1 if it has none."""
        return bounding_boxes(self.masks(objects))

    def save(self, path: StrPath, output: OutputName | None = None) -> None:
        """Write one output to a file. The default is the first that the frame has of rgb, rgba, linear, depth and so on.

        Any output can be written as .npy. "rgb" and "rgba" can be .png, .jpg, .webp, .gif or .exr. "depth" can be a
        .png, which has 16 bits and is in millimeters.
        """
        path = check.path("path", path)
        name = check.choice("output", output or next(iter(vars(self))), list(vars(self)))
        array = getattr(self, name)
        if path.lower().endswith(".npy"):
            np.save(file := io.BytesIO(), array)
            _native.save_bytes(path, file.getvalue())
        elif self._count is not None:
            raise ValueError("an image file holds the frame of one camera; use frame[i].save(path), or a .npy file")
        elif name in ("rgb", "rgba"):
            save_image(path, array)
        elif name == "depth" and path.lower().endswith(".png"):
            save_depth(path, array)
        else:
            raise ValueError(f"path must end in {'.png or ' if name == 'depth' else ''}.npy for {name}, not {path!r}")

    def __repr__(self) -> str:
        return f"<kawara.Frame {', '.join(f'{name} {array.shape}' for name, array in vars(self).items())}>"

    def _repr_png_(self) -> bytes | None:
        """The picture that a notebook shows: the first output, in a grid if there are several cameras."""
        name, array = next(iter(vars(self).items()))
        images = _viewable(name, array[None] if self._count is None else array[:_MAX_SHOWN])
        if not len(images):
            return None
        columns = min(len(images), _SHOWN_IN_A_ROW)
        blanks = np.zeros((-len(images) % columns, *images.shape[1:]), np.uint8)
        grid = np.concatenate([images, blanks]).reshape(-1, columns, *images.shape[1:])
        return _native.encode_png(check.pixels("image", np.vstack([np.hstack(row) for row in grid])))


def _viewable(name: str, values: NDArray[Any]) -> NDArray[np.uint8]:
    if values.dtype == np.uint8:
        return values
    if values.dtype == np.int32:
        # Multiples of these steps give neighboring ids different colors, and give -1 black.
        return np.asarray((values[..., None] + 1) * np.array([97, 57, 173]) % 256, np.uint8)
    if name == "linear":
        shown = np.sqrt(values[..., :3].clip(0, 1))
    elif name == "normals":
        shown = (values + 1) / 2 * values.any(-1, keepdims=True)
    else:
        is_hit = values != 0 if name == "depth" else np.isfinite(values)
        low, high = (values[is_hit].min(), values[is_hit].max()) if is_hit.any() else (0, 1)
        shown = np.where(is_hit, 1 - 0.8 * (values - low) / (high - low or 1), 0)
    return np.asarray(shown * 255 + 0.5, np.uint8)
