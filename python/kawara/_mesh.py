"""Meshes."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as check
from . import _native
from ._warnings import warn

Axis = Literal["x", "y", "z"]
MAX_SEGMENTS = 2048


class Mesh:
    """Triangles, lines or points. A mesh is immutable, and any number of nodes and scenes can share it.

    Args:
        vertices: Shape (V, 3), in meters. They are stored as `float32`.
        faces: Vertex indices, with shape (F, 3) for triangles, (F, 4) for quads or (F, 2) for lines. A face's front
            is the side from which its vertices run counterclockwise. Without faces, the mesh is a point cloud.
        normals: Shape (V, 3). By default they are computed from the triangles.
        uvs: Texture coordinates, with shape (V, 2). (0, 0) is the image's top left corner.
        colors: Shape (V, 3) or (V, 4), in sRGB, as `uint8` or as floats from 0 to 1. They multiply the material's.
        crease_degrees: Computed normals are sharp where faces meet at more than this angle. 0 gives flat shading.
    """

    __slots__ = ("_native",)

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        crease_degrees: float = 40,
    ) -> None:
        vertices = check.array("vertices", vertices, np.float32, ("V", 3))
        count = len(vertices)
        self._native, repairs = _native.Mesh.build(
            vertices,
            np.arange(count, dtype=np.uint32)[:, None] if faces is None else _indices(faces, count),
            None if normals is None else check.array("normals", normals, np.float32, (count, 3)),
            None if uvs is None else check.array("uvs", uvs, np.float32, (count, 2)),
            None if colors is None else _vertex_colors(colors, count),
            check.number("crease_degrees", crease_degrees, 0, 180),
        )
        warn(repairs)

    @staticmethod
    def _wrap(native: _native.Mesh) -> Mesh:
        mesh = object.__new__(Mesh)
        mesh._native = native
        return mesh

    @staticmethod
    def box(size: float | ArrayLike = 1.0) -> Mesh:
        """A box centered on the origin. `size` is one length, or the lengths along x, y and z."""
        return _shape("box", _lengths(size, 3))

    @staticmethod
    def plane(size: float | ArrayLike = 1.0, *, axis: Axis = "z") -> Mesh:
        """A rectangle centered on the origin that faces along `axis`. `size` is one length, or two."""
        return _shape("plane", _lengths(size, 2), axis)

    @staticmethod
    def disc(radius: float = 0.5, *, axis: Axis = "z", segments: int = 48) -> Mesh:
        """A filled circle centered on the origin that faces along `axis`."""
        return _shape("disc", [check.positive("radius", radius)], axis, segments)

    @staticmethod
    def sphere(radius: float = 0.5, *, axis: Axis = "z", segments: int = 48) -> Mesh:
        """A sphere centered on the origin, with its poles on `axis`."""
        return _shape("sphere", [check.positive("radius", radius)], axis, segments)

    @staticmethod
    def cylinder(radius: float = 0.5, height: float = 1.0, *, axis: Axis = "z", segments: int = 48) -> Mesh:
        """A closed cylinder centered on the origin."""
        return _shape("cylinder", [check.positive("radius", radius), check.positive("height", height)], axis, segments)

    @staticmethod
    def capsule(radius: float = 0.5, height: float = 1.0, *, axis: Axis = "z", segments: int = 48) -> Mesh:
        """A cylinder of this height with a hemisphere on each end, centered on the origin."""
        return _shape("capsule", [check.positive("radius", radius), check.positive("height", height)], axis, segments)

    @staticmethod
    def cone(radius: float = 0.5, height: float = 1.0, *, axis: Axis = "z", segments: int = 48) -> Mesh:
        """A closed cone that points along `axis`, with the middle of its height at the origin."""
        return _shape("cone", [check.positive("radius", radius), check.positive("height", height)], axis, segments)

    @staticmethod
    def torus(radius: float = 0.5, tube_radius: float = 0.2, *, axis: Axis = "z", segments: int = 48) -> Mesh:
        """A torus around `axis`. `radius` is the distance from the origin to the center of the tube."""
        radii = [check.positive("radius", radius), check.positive("tube_radius", tube_radius)]
        return _shape("torus", radii, axis, segments)

    def with_vertices(self, vertices: ArrayLike, *, normals: ArrayLike | None = None) -> Mesh:
        """Return a mesh with the same faces and other vertex positions. This is much faster than making a new mesh.

        Without `normals`, they are computed again, and the same edges stay sharp.
        """
        shape = (self._native.counts()[0], 3)
        vertices = check.array("vertices", vertices, np.float32, shape)
        normals = None if normals is None else check.array("normals", normals, np.float32, shape)
        return Mesh._wrap(self._native.with_vertices(vertices, normals))

    @property
    def vertices(self) -> NDArray[np.float32]:
        """A read-only copy of the vertex positions, with shape (V, 3)."""
        return check.read_only(self._native.vertices())

    @property
    def faces(self) -> NDArray[np.int64]:
        """A read-only copy of the vertex indices: (F, 3) for triangles, (F, 2) for lines or (F, 1) for points."""
        return check.read_only(self._native.faces())

    def __repr__(self) -> str:
        return "<kawara.Mesh with {} vertices and {} faces>".format(*self._native.counts())


def _indices(faces: ArrayLike, vertex_count: int) -> NDArray[np.uint32]:
    indices = check.numeric("faces", faces)
    check.check_shape("faces", indices, ("F", 3), ("F", 4), ("F", 2), ("F", 1))
    if indices.size:
        if indices.dtype.kind not in "iu":
            raise TypeError(f"faces must be integers, not {indices.dtype}")
        low, high = indices.min(), indices.max()
        if low < 0 or high >= vertex_count:
            raise ValueError(f"faces has the index {low if low < 0 else high}, but there are {vertex_count} vertices")
    if indices.shape[1] == 4:
        indices = indices[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return check.contiguous(indices, np.uint32)


def _vertex_colors(colors: ArrayLike, vertex_count: int) -> NDArray[np.float32]:
    values = check.numeric("colors", colors)
    check.check_shape("colors", values, (vertex_count, 3), (vertex_count, 4))
    rgba = np.ones((vertex_count, 4), np.float32)
    rgba[:, : values.shape[1]] = check.fractions("colors", values)
    return rgba


def _lengths(size: float | ArrayLike, count: int) -> list[float]:
    lengths = [check.positive("size", length) for length in check.finite("size", size, (), (count,))]
    return lengths * (count // len(lengths))


def _shape(kind: str, lengths: list[float], axis: str = "y", segments: int = 3) -> Mesh:
    axis = check.choice("axis", axis, ("x", "y", "z"))
    return Mesh._wrap(_native.Mesh.shape(kind, lengths, check.integer("segments", segments, 3, MAX_SEGMENTS), axis))
