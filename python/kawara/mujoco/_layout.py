"""Lends the memory of an `MjvScene` to the native renderer.

The layout of MuJoCo's structs changes between versions, so it is measured through the installed bindings.
"""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

_FLAGS = ["SHADOW", "WIREFRAME", "REFLECTION", "ADDITIVE", "SKYBOX", "FOG", "HAZE", "SEGMENT", "IDCOLOR", "CULL_FACE"]


class _Struct(NamedTuple):
    size: int
    offsets: dict[str, int]


def _bytes_at(address: int, count: int) -> NDArray[np.uint8]:
    return np.ctypeslib.as_array((ctypes.c_uint8 * count).from_address(address))


def _measure(first: Any, second: Any) -> _Struct:
    """The layout of two neighbouring structs. It overwrites their numbers."""
    anchor = first.pos.ctypes.data
    size = second.pos.ctypes.data - anchor
    # From the first struct's `pos` to the second's: each field is in here once.
    window = _bytes_at(anchor, size)
    # The memory is uninitialized, and reading a label decodes it as text.
    window[:] = 0
    offsets = {}
    for name in dir(first):
        value = getattr(first, name)
        if isinstance(value, np.ndarray):
            offsets[name] = value.ctypes.data - anchor
        elif isinstance(value, (int, float)) and not name.startswith("_"):
            for struct, start in ((first, 0), (second, -size)):
                setattr(struct, name, type(value)(0))
                before = window.copy()
                # Both 1 and 1.1 have a lowest byte that is not 0.
                setattr(struct, name, type(value)(1.1))
                if (changed := np.flatnonzero(window != before)).size:
                    offsets[name] = start + int(changed[0])
    start = min(offsets.values())
    return _Struct(size, {name: offset - start for name, offset in offsets.items()})


@functools.cache
def _structs() -> dict[str, _Struct]:
    scene = mujoco.MjvScene(mujoco.MjModel.from_xml_string("<mujoco/>"), maxgeom=2)
    return {name: _measure(*getattr(scene, name)[:2]) for name in ("geoms", "lights", "camera")}


def _records(structs: Sequence[Any], layout: _Struct) -> tuple[NDArray[np.uint8], int, dict[str, int]]:
    if not structs:
        return np.empty(0, np.uint8), *layout
    address = structs[0].pos.ctypes.data - layout.offsets["pos"]
    return _bytes_at(address, layout.size * len(structs)), *layout


class SceneLayout:
    """`SceneLayout` of python/src/mujoco/snapshot.rs. The arrays are valid while `scene` lives."""

    def __init__(self, model: mujoco.MjModel, scene: mujoco.MjvScene) -> None:
        structs = _structs()
        self.scene = scene
        self.geoms = _records(scene.geoms, structs["geoms"])
        # `mjv_initGeom` leaves some fields as they are, so they must not start with random values.
        self.geoms[0][:] = 0
        self.lights = _records(scene.lights, structs["lights"])
        self.cameras = _records(scene.camera, structs["camera"])
        self.flag_indices = [int(getattr(mujoco.mjtRndFlag, f"mjRND_{name}")) for name in _FLAGS]
        self.materials: list[tuple[int, bool, list[float]]] = []
        if "texid" not in structs["geoms"].offsets:
            textures = model.mat_texid[:, mujoco.mjtTextureRole.mjTEXROLE_RGB].tolist()
            self.materials = list(zip(textures, map(bool, model.mat_texuniform), model.mat_texrepeat.tolist()))
