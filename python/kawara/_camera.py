"""Cameras."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as check
from ._arguments import Floats, Size
from ._native import Camera as NativeCamera

DEFAULT_SIZE = (640, 480)
AXES = {"x": (1.0, 0.0, 0.0), "y": (0.0, 1.0, 0.0), "z": (0.0, 0.0, 1.0)}


class Camera:
    """A pose, a projection and an image size. A camera is immutable: `replace` makes a changed copy.

    Its axes are OpenCV's: x right, y down, z forward. Pixel centers are at integer coordinates.
    Make one with `Camera.opencv`, `Camera.look_at` or `Scene.framed_camera`.
    """

    __slots__ = ("_native", "_size")
    _native: NativeCamera
    _size: tuple[int, int]

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("make a camera with Camera.opencv, Camera.look_at or Scene.framed_camera")

    @staticmethod
    def _wrap(native: NativeCamera, size: tuple[int, int]) -> Camera:
        camera = object.__new__(Camera)
        camera._native = native
        camera._size = size
        return camera

    @staticmethod
    def opencv(
        K: ArrayLike,
        R: ArrayLike = (0, 0, 0),
        t: ArrayLike = (0, 0, 0),
        *,
        size: Size,
        near: float | None = None,
        far: float | None = None,
    ) -> Camera:
        """A calibrated pinhole camera, in which the world point `p` is at `K @ (R @ p + t)`.

        Args:
            K: The 3x3 intrinsic matrix, without skew.
            R: The rotation from the world to the camera, as a 3x3 matrix or a Rodrigues vector.
            t: The translation from the world to the camera, in meters.
            size: The image's width and height.
            near, far: The distances to the clip planes. By default nothing is clipped.
        """
        fx, skew, cx, zero, fy, cy, *last_row = check.finite("K", K, (3, 3))
        if zero != 0 or last_row != [0, 0, 1] or fx <= 0 or fy <= 0:
            raise ValueError("K must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with fx and fy above 0")
        if abs(skew) > 1e-6 * fx:
            raise ValueError(f"K must have no skew, but K[0, 1] is {skew:g}")
        size = check.size(size)
        rotation = check.finite("R", R, (3, 3), (3,), (3, 1), (1, 3))
        native = NativeCamera.calibrated((fx, fy, cx, cy), size).with_extrinsics(rotation, check.vector("t", t))
        return Camera._wrap(_clipped(native, near, far), size)

    @staticmethod
    def look_at(
        eye: ArrayLike,
        target: ArrayLike,
        up: Literal["x", "y", "z"] | ArrayLike,
        *,
        size: Size = DEFAULT_SIZE,
        fov_degrees: float = 45,
        orthographic_height: float | None = None,
        near: float | None = None,
        far: float | None = None,
    ) -> Camera:
        """A camera at `eye` that looks at `target`.

        Args:
            up: The direction that points to the top of the image: `scene.up`, "y", "z" or a vector.
            size: The image's width and height.
            fov_degrees: The vertical field of view.
            orthographic_height: Makes the projection orthographic, and gives the image's height in meters.
            near, far: The distances to the clip planes. By default nothing is clipped.
        """
        eye, target = check.vector("eye", eye), check.vector("target", target)
        if eye == target:
            raise ValueError("target must differ from eye")
        up = AXES[check.choice("up", up, list(AXES))] if isinstance(up, str) else check.direction("up", up)
        if orthographic_height is None:
            native = NativeCamera.perspective(check.positive("fov_degrees", fov_degrees, below=180))
        else:
            native = NativeCamera.orthographic(check.positive("orthographic_height", orthographic_height))
        return Camera._wrap(_clipped(native.looking_at(eye, target, up), near, far), check.size(size))

    def replace(
        self,
        *,
        pose: ArrayLike | None = None,
        size: Size | None = None,
        near: float | None = None,
        far: float | None = None,
    ) -> Camera:
        """Return a copy with another pose, size or clip plane. A new size keeps the field of view, and scales `K`."""
        native = self._native if pose is None else self._native.with_pose(check.pose(pose))
        native = _clipped(native, self.near if near is None else near, self.far if far is None else far)
        return Camera._wrap(native, self._size if size is None else check.size(size))

    @property
    def size(self) -> tuple[int, int]:
        """The image's width and height."""
        return self._size

    @property
    def K(self) -> Floats:
        """The 3x3 intrinsic matrix. An orthographic camera has none."""
        intrinsics = self._native.intrinsics(self._size)
        if intrinsics is None:
            raise AttributeError("an orthographic camera has no K")
        fx, fy, cx, cy = intrinsics
        return check.read_only(np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]))

    @property
    def R(self) -> Floats:
        """The 3x3 rotation from the world to the camera."""
        return check.read_only(self._native.extrinsics()[:3, :3].copy())

    @property
    def t(self) -> Floats:
        """The translation from the world to the camera."""
        return check.read_only(self._native.extrinsics()[:3, 3].copy())

    @property
    def pose(self) -> Floats:
        """The 4x4 matrix `world_from_camera`: the inverse of `[R | t]`."""
        return check.read_only(self._native.pose())

    @property
    def near(self) -> float | None:
        """The distance to the near clip plane, or `None` if it is fitted to the scene."""
        return self._native.clip_planes()[0]

    @property
    def far(self) -> float | None:
        """The distance to the far clip plane, or `None` if it is fitted to the scene."""
        return self._native.clip_planes()[1]

    def __repr__(self) -> str:
        x, y, z = self.pose[:3, 3]
        return f"<kawara.Camera {self._size[0]}x{self._size[1]} at ({x:.4g}, {y:.4g}, {z:.4g})>"


def _clipped(camera: NativeCamera, near: float | None, far: float | None) -> NativeCamera:
    near = None if near is None else check.number("near", near, low=0)
    far = None if far is None or far == np.inf else check.positive("far", far)
    if near is not None and far is not None and near >= far:
        raise ValueError(f"near must be less than far, but they are {near:g} and {far:g}")
    return camera.with_clip_planes(near, far)
