"""MuJoCo observations without OpenGL. It needs the `mujoco` package: `pip install 'kawara[mujoco]'`."""

from ._environments import attach_to_gymnasium, patch_dm_control
from ._renderer import Images, Renderer

__all__ = ["Images", "Renderer", "attach_to_gymnasium", "patch_dm_control"]
