"""A fast 3D renderer that needs no GPU and draws the same bytes on every machine.

>>> import kawara
>>> scene = kawara.Scene()
>>> ball = scene.add(kawara.Mesh.sphere(0.5), color="teal")
>>> camera = kawara.Camera.look_at((0, 0, 2), (0, 0, 0), up="y", size=(320, 240))
>>> frame = scene.render(camera, outputs=("rgb", "depth"))
>>> frame.rgb.shape, round(float(frame.depth[120, 160]), 2)
((240, 320, 3), 1.5)

The world is right-handed and in meters. Cameras follow OpenCV. Sizes are (width, height), and arrays are (height, width).
"""

import importlib as _importlib
import typing as _typing

from ._camera import Camera
from ._frame import Frame
from ._images import bounding_boxes, read_image, save_depth, save_image
from ._light import Light
from ._load import load
from ._material import Material, Texture
from ._mesh import Mesh
from ._native import VERSION as __version__
from ._native import LoadError
from ._node import Node
from ._scene import Scene
from ._threads import get_num_threads, set_num_threads
from ._warnings import LoadWarning

__all__ = [
    "Camera",
    "Frame",
    "Light",
    "LoadError",
    "LoadWarning",
    "Material",
    "Mesh",
    "Node",
    "Scene",
    "Texture",
    "__version__",
    "bounding_boxes",
    "get_num_threads",
    "load",
    "read_image",
    "save_depth",
    "save_image",
    "set_num_threads",
]

if not _typing.TYPE_CHECKING:

    def __getattr__(name):
        # `kawara.mujoco` needs the mujoco package, so it is imported only when it is used.
        if name == "mujoco":
            return _importlib.import_module(f"{__name__}.mujoco")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
