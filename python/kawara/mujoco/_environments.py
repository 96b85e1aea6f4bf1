"""Makes Gymnasium and dm_control environments draw with Kawara."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import mujoco
import numpy as np
from numpy.typing import NDArray

from ._renderer import Renderer

Env = TypeVar("Env")


def attach_to_gymnasium(env: Env) -> Env:
    """Makes a Gymnasium MuJoCo environment render with Kawara, and returns it.

    Call it before adding wrappers that render. For a vector environment, list it in `wrappers`.
    """
    original = getattr(getattr(env, "unwrapped", None), "mujoco_renderer", None)
    if original is None:
        raise TypeError(
            f"env must be one Gymnasium MuJoCo environment, not {env}; "
            "for a vector environment, pass this function in make_vec's wrappers"
        )
    # Gymnasium makes a viewer for each render mode that has none yet.
    viewer = _GymnasiumViewer(original)
    for mode in ("rgb_array", "depth_array", "rgbd_tuple"):
        original._viewers[mode] = viewer
    return env


class _GymnasiumViewer:
    """Replaces Gymnasium's `OffScreenViewer`."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner
        self._renderer: Renderer | None = None
        self._markers: list[dict[str, Any]] = []
        self.cam = mujoco.MjvCamera()
        self.vopt = mujoco.MjvOption()
        for flag, value in getattr(owner, "_vopt", {}).items():
            self.vopt.flags[flag] = value

    @property
    def scn(self) -> mujoco.MjvScene:
        return self._open().scene

    def _open(self) -> Renderer:
        """As in Gymnasium, the free camera is placed by the state of the first frame."""
        if self._renderer is None:
            owner = self._owner
            self._renderer = Renderer(owner.model, owner.height, owner.width, owner.max_geom)
            self.cam.lookat[:] = np.median(owner.data.geom_xpos, axis=0)
            self.cam.distance = owner.model.stat.extent
            for name, value in (owner.default_cam_config or {}).items():
                setattr(self.cam, name, value)
        return self._renderer

    def add_marker(self, **marker: Any) -> None:
        self._markers.append(marker)

    def render(self, render_mode: str, camera_id: int | None = None) -> Any:
        renderer = self._open()
        if camera_id is not None:
            self.cam.type = mujoco.mjtCamera.mjCAMERA_FREE if camera_id == -1 else mujoco.mjtCamera.mjCAMERA_FIXED
            self.cam.fixedcamid = camera_id
        renderer.update_scene(self._owner.data, self.cam, self.vopt)
        scene = renderer.scene
        for marker in self._markers[: scene.maxgeom - scene.ngeom]:
            defaults = {"size": np.full(3, 0.01), "pos": np.zeros(3), "mat": np.eye(3), "rgba": np.ones(4)}
            values = [np.ravel(marker.get(name, default)) for name, default in defaults.items()]
            mujoco.mjv_initGeom(scene.geoms[scene.ngeom], marker.get("type", mujoco.mjtGeom.mjGEOM_SPHERE), *values)
            scene.ngeom += 1
        self._markers.clear()

        if render_mode == "rgb_array":
            return renderer.render()
        rgb = renderer.render() if render_mode == "rgbd_tuple" else None
        renderer.enable_depth_rendering()
        metres = renderer.render()
        renderer.disable_depth_rendering()
        # Gymnasium returns OpenGL's depth buffer: 0 at the near plane and 1 at the far plane.
        near, far = scene.camera[0].frustum_near, scene.camera[0].frustum_far
        depth = (metres - near) / (far - near)
        if not scene.camera[0].orthographic:
            depth *= far / metres
        return depth if rgb is None else (rgb, depth)

    def make_context_current(self) -> None:
        """There is no context."""

    def close(self) -> None:
        self._renderer = None


def patch_dm_control() -> None:
    """Makes `Physics.render` of dm_control use Kawara, in this process.

    It patches the class, because an environment may make a new `Physics` for each episode, and may render while it is
    being loaded. Call it before loading one, in each worker process.
    """
    from dm_control.mujoco import engine

    engine.Physics.render = _render_physics
    engine.Physics.contexts = property(lambda physics: physics._contexts or _UnusedContexts(physics))


class _UnusedContexts:
    """Some tasks test `if physics.contexts`, which would create an OpenGL context. This creates one only when used."""

    def __init__(self, physics: Any) -> None:
        self._physics = physics

    def __bool__(self) -> bool:
        return False

    def __getattr__(self, name: str) -> Any:
        with self._physics._contexts_lock:
            if not self._physics._contexts:
                self._physics._make_rendering_contexts()
        return getattr(self._physics._contexts, name)


def _render_physics(
    physics: Any,
    height: int = 240,
    width: int = 320,
    camera_id: int | str = -1,
    overlays: Sequence[Any] = (),
    depth: bool = False,
    segmentation: bool = False,
    scene_option: Any = None,
    render_flag_overrides: Mapping[int | str, bool] | None = None,
    scene_callback: Callable[[Any, mujoco.MjvScene], None] | None = None,
) -> NDArray[Any]:
    """`Physics.render`, drawn by Kawara."""
    from dm_control.mujoco import wrapper

    if overlays:
        raise ValueError("Kawara does not draw dm_control's text overlays")
    if depth and segmentation:
        raise ValueError("depth and segmentation cannot both be True")
    model = physics.model.ptr
    renderers = vars(physics).setdefault("_kawara_renderers", {})
    renderer = renderers.get((height, width))
    if renderer is None or renderer.model is not model:
        renderer = renderers[height, width] = Renderer(model, height, width)
    renderer._output = "depth" if depth else "segmentation" if segmentation else "rgb"
    renderer.update_scene(physics.data.ptr, camera_id, (scene_option or wrapper.MjvOption()).ptr)

    flags = renderer.scene.flags
    original_flags = flags.copy()
    try:
        if scene_callback:
            scene_callback(physics, renderer.scene)
        for flag, value in (render_flag_overrides or {}).items():
            flags[getattr(mujoco.mjtRndFlag, f"mjRND_{flag.upper()}") if isinstance(flag, str) else flag] = value
        pixels: NDArray[Any] = renderer.render()
        return pixels
    finally:
        flags[:] = original_flags
