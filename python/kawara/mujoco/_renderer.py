"""A replacement for `mujoco.Renderer`."""

from __future__ import annotations

import copy
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import mujoco
import numpy as np
from numpy.typing import NDArray

from .. import _native
from ._assets import Assets, Visual
from ._layout import SceneLayout

Camera: TypeAlias = "int | str | mujoco.MjvCamera"
States: TypeAlias = "mujoco.MjData | Sequence[mujoco.MjData] | NDArray[np.floating[Any]]"

# For each output, the shape of one pixel and the type.
_FORMATS: dict[str, tuple[tuple[int, ...], type[np.generic]]] = {
    "rgb": ((3,), np.uint8),
    "depth": ((), np.float32),
    "segmentation": ((2,), np.int32),
}
_MAX_SIDE = 32_000
# A batch is drawn in parts of this many frames for each thread, which bounds the memory for copies of the scene.
_FRAMES_PER_THREAD = 32
_ALL_CATEGORIES = int(mujoco.mjtCatBit.mjCAT_ALL)


class Images(NamedTuple):
    """The result of `Renderer.render_all`. For a batch, each array has the frame as its first axis."""

    rgb: NDArray[np.uint8]
    """(H, W, 3)."""
    depth: NDArray[np.float32]
    """(H, W): the distance along the camera's axis, or the far distance where nothing is hit."""
    segmentation: NDArray[np.int32]
    """(H, W, 2): the object's id and its `mjtObj` type, or -1 where nothing is hit."""


class Renderer:
    """Renders MuJoCo scenes on the CPU, with the interface of `mujoco.Renderer`.

    Args:
        model: The model to draw.
        height: The image's height in pixels. It need not fit the model's offscreen buffer.
        width: The image's width in pixels.
        max_geom: The maximum number of geoms in the scene.
        font_scale: Ignored, because text labels are not drawn.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        height: int = 240,
        width: int = 320,
        max_geom: int = 10000,
        font_scale: mujoco.mjtFontScale = mujoco.mjtFontScale.mjFONTSCALE_150,
    ) -> None:
        if not isinstance(model, mujoco.MjModel):
            raise TypeError(f"model must be a mujoco.MjModel, not {type(model)}; in dm_control it is physics.model.ptr")
        self._height, self._width = operator.index(height), operator.index(width)
        for name, side in (("height", height), ("width", width)):
            if not 1 <= side <= _MAX_SIDE:
                raise ValueError(f"{name} must be from 1 to {_MAX_SIDE}, not {side}")
        self._model = model
        self._scene = mujoco.MjvScene(model=model, maxgeom=max_geom)
        self._scene_option = mujoco.MjvOption()
        self._camera = mujoco.MjvCamera()
        self._scratch: mujoco.MjData | None = None
        self._output = "rgb"
        self._has_infinite_plane = (model.geom_size[model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE, :2] <= 0).any()
        self._native: _native.MujocoRenderer | None = _native.MujocoRenderer(
            SceneLayout(model, self._scene), Visual(model, self._width, self._height), Assets(model)
        )

    @property
    def model(self) -> mujoco.MjModel:
        """The model that is drawn."""
        return self._model

    @property
    def scene(self) -> mujoco.MjvScene:
        """The scene that `render` draws. Change its flags at any time, and add geoms after `update_scene`."""
        return self._scene

    @property
    def height(self) -> int:
        """The image's height in pixels."""
        return self._height

    @property
    def width(self) -> int:
        """The image's width in pixels."""
        return self._width

    def enable_depth_rendering(self) -> None:
        """Makes `render` and `render_batch` return depth."""
        self._output = "depth"

    def disable_depth_rendering(self) -> None:
        """Returns from depth to color."""
        if self._output == "depth":
            self._output = "rgb"

    def enable_segmentation_rendering(self) -> None:
        """Makes `render` and `render_batch` return the segmentation."""
        self._output = "segmentation"

    def disable_segmentation_rendering(self) -> None:
        """Returns from the segmentation to color."""
        if self._output == "segmentation":
            self._output = "rgb"

    def update_scene(
        self, data: mujoco.MjData, camera: Camera = -1, scene_option: mujoco.MjvOption | None = None
    ) -> None:
        """Fills `scene` from a state.

        Args:
            data: The state, after `mj_forward` or `mj_step`.
            camera: A camera's id or name, an `MjvCamera`, or -1 for the default free camera.
            scene_option: What to show, if not MuJoCo's default.

        Raises:
            ValueError: If the model has no such camera.
        """
        if not isinstance(camera, mujoco.MjvCamera):
            camera = self._model_camera(camera)
        if self._has_infinite_plane:
            # MuJoCo centers such a plane on the scene's previous camera, which would make a frame depend on the one
            # before. Updating a tracking camera moves it, so a copy is used.
            mujoco.mjv_updateCamera(self._model, data, copy.copy(camera), self._scene)
        option = scene_option or self._scene_option
        mujoco.mjv_updateScene(self._model, data, option, None, camera, _ALL_CATEGORIES, self._scene)

    def render(self, *, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Draws `scene`.

        Args:
            out: An array for the result. Values are cast to its type.

        Returns:
            Color, depth or the segmentation, as in `Images`, according to the mode.

        Raises:
            RuntimeError: If the renderer is closed.
        """
        array = self._array(self._output, (), out)
        self._draw({self._output: array})
        return _copied(array, out)

    def render_batch(
        self,
        data: States,
        camera: Camera | Sequence[Camera] = -1,
        scene_option: mujoco.MjvOption | None = None,
        *,
        out: NDArray[Any] | None = None,
    ) -> NDArray[Any]:
        """Draws many frames on all cores. Each equals that of `update_scene` and `render`.

        Args:
            data: One state or a list of them. A state is an `MjData`, or an array of `qpos` or `mjSTATE_FULLPHYSICS`.
            camera: One camera, or a list. With a list of states too, each state has its own camera.
            scene_option: What to show, if not MuJoCo's default.
            out: An array for the result. Values are cast to its type.

        Returns:
            What `render` returns, with the frame as the first axis.
        """
        count, frames = self._frames(data, camera)
        array = self._array(self._output, (count,), out)
        self._draw_batch({self._output: array}, count, frames, scene_option)
        return _copied(array, out)

    def render_all(
        self,
        data: States | None = None,
        camera: Camera | Sequence[Camera] = -1,
        scene_option: mujoco.MjvOption | None = None,
    ) -> Images:
        """Draws color, depth and the segmentation, whatever the mode.

        Without arguments it draws `scene`, as `render` does. Otherwise it draws a batch, as `render_batch` does.
        """
        if data is None:
            if scene_option is not None or not (isinstance(camera, int) and camera == -1):
                raise TypeError("camera and scene_option need data; without it, pass them to update_scene")
            arrays = {output: self._array(output, ()) for output in _FORMATS}
            self._draw(arrays)
        else:
            count, frames = self._frames(data, camera)
            arrays = {output: self._array(output, (count,)) for output in _FORMATS}
            self._draw_batch(arrays, count, frames, scene_option)
        return Images(**arrays)

    def update_texture(self, texid: int) -> None:
        """Reads a texture again, after its part of `model.tex_data` has changed. It replaces `mjr_uploadTexture`."""
        self._open().forget_texture(self._model.texture(texid).id)

    def update_mesh(self, meshid: int) -> None:
        """Reads a mesh again, after its vertices have changed. It replaces `mjr_uploadMesh`."""
        self._open().forget_mesh(self._model.mesh(meshid).id)

    def close(self) -> None:
        """Frees the renderer's meshes and textures. It cannot render afterwards."""
        self._native = None

    def __enter__(self) -> Renderer:  # noqa: PYI034 (Python 3.10 has no Self)
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self) -> _native.MujocoRenderer:
        if self._native is None:
            raise RuntimeError("render cannot be called after close.")
        return self._native

    def _model_camera(self, camera: int | str) -> mujoco.MjvCamera:
        if isinstance(camera, str):
            camera_id = mujoco.mj_name2id(self._model, mujoco.mjtObj.mjOBJ_CAMERA, camera)
            if camera_id == -1:
                raise ValueError(f'The camera "{camera}" does not exist.')
        elif not -1 <= (camera_id := operator.index(camera)) < self._model.ncam:
            raise ValueError(f"The camera id {camera_id} is out of range [-1, {self._model.ncam}).")
        if camera_id == -1:
            mujoco.mjv_defaultFreeCamera(self._model, self._camera)
        else:
            self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
            self._camera.fixedcamid = camera_id
        return self._camera

    def _array(self, output: str, batch: tuple[int, ...], out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The array to draw an output into: `out`, if that can be written directly."""
        pixel, dtype = _FORMATS[output]
        shape = (*batch, self._height, self._width, *pixel)
        if out is not None:
            if out.shape != shape:
                raise ValueError(f"Expected `out.shape == {shape}` for {output}. Got `out.shape={out.shape}` instead.")
            if out.dtype == dtype and out.flags.carray:
                return out
        return np.empty(shape, dtype)

    def _draw(self, arrays: dict[str, NDArray[Any]]) -> None:
        native = self._open()
        native.capture(0, "rgb" in arrays)
        native.draw(*map(arrays.get, _FORMATS))

    def _draw_batch(
        self,
        arrays: dict[str, NDArray[Any]],
        count: int,
        frames: Iterator[tuple[mujoco.MjData, Camera]],
        scene_option: mujoco.MjvOption | None,
    ) -> None:
        native = self._open()
        step = _FRAMES_PER_THREAD * _native.thread_count()
        for start in range(0, count, step):
            for index, (data, camera) in zip(range(step), frames):
                self.update_scene(data, camera, scene_option)
                native.capture(index, "rgb" in arrays)
            parts = {output: array[start : start + step] for output, array in arrays.items()}
            native.draw(*map(parts.get, _FORMATS))

    def _frames(
        self, data: States, camera: Camera | Sequence[Camera]
    ) -> tuple[int, Iterator[tuple[mujoco.MjData, Camera]]]:
        """The number of frames in a batch, and the state and camera of each."""
        is_one_camera = isinstance(camera, (int, np.integer, str, mujoco.MjvCamera))
        cameras: Sequence[Camera] = [camera] if is_one_camera else list(camera)  # type: ignore[arg-type]
        if isinstance(data, np.ndarray) and data.ndim == 1:
            data = self._as_data(data)
        if isinstance(data, mujoco.MjData):
            return len(cameras), ((data, each) for each in cameras)
        if is_one_camera:
            cameras = [cameras[0]] * len(data)
        elif len(cameras) != len(data):
            raise ValueError(f"there are {len(data)} states and {len(cameras)} cameras; give one camera, or as many")
        return len(data), zip(map(self._as_data, data), cameras)

    def _as_data(self, state: mujoco.MjData | NDArray[Any]) -> mujoco.MjData:
        if isinstance(state, mujoco.MjData):
            return state
        model, full = self._model, mujoco.mjtState.mjSTATE_FULLPHYSICS
        data = self._scratch = self._scratch or mujoco.MjData(model)
        if np.shape(state) == (model.nq,):
            data.qpos[:] = state
        elif np.shape(state) == (mujoco.mj_stateSize(model, full),):
            mujoco.mj_setState(model, data, np.ascontiguousarray(state, data.qpos.dtype), full)
        else:
            raise ValueError(
                f"each state in data must be an MjData, {model.nq} numbers (qpos) or "
                f"{mujoco.mj_stateSize(model, full)} (mjSTATE_FULLPHYSICS), but one has the shape {np.shape(state)}"
            )
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight, mujoco.mj_flex, mujoco.mj_tendon):
            stage(model, data)
        return data


def _copied(array: NDArray[Any], out: NDArray[Any] | None) -> NDArray[Any]:
    if out is None or out is array:
        return array
    np.copyto(out, array, casting="unsafe")
    return out
