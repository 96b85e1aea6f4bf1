"""Reads model and scene files."""

from collections.abc import Mapping
from typing import Literal

from . import _arguments as check
from . import _native
from ._arguments import StrPath
from ._scene import Scene
from ._warnings import warn


def load(
    path: StrPath,
    *,
    packages: Mapping[str, StrPath] | None = None,
    asset_root: StrPath | None = None,
    files: Mapping[str, bytes] | None = None,
    up: Literal["x", "y", "z"] | None = None,
    crease_degrees: float = 40,
    limits: Mapping[str, int] | None = None,
) -> Scene:
    """Read a glTF, COLLADA, OBJ, STL, PLY or URDF model, or a scene file. The extension gives the format.

    The result has the file's own axes, in meters. Render it, or add it to another scene. Each defect that is repaired
    gives a `LoadWarning`.

    Args:
        packages: For URDF, the folder of each package that `package://` names.
        asset_root: The folder under which textures and other named files may be read. The default is the model's.
        files: The contents of `path` and of the files that it names. If given, nothing is read from the disk.
        up: Overrides the file's up axis, for automatic framing. The model is not rotated.
        crease_degrees: Where the file has no normals, an edge is sharp if its faces meet at more than this angle.
        limits: New values for the limits on a file's size, as in `{"triangles": 200_000_000}`.

    Raises:
        OSError: The file cannot be read.
        LoadError: The file is not valid, is not supported, or exceeds a limit.
    """
    path = check.path("path", path)
    contents = None
    if files is not None:
        contents = {name: _bytes(f"files[{name!r}]", data) for name, data in _items("files", files).items()}
        if path not in contents:
            raise ValueError(f"files must include path, {path!r}")
    folders = {name: check.path(f"packages[{name!r}]", folder) for name, folder in _items("packages", packages).items()}
    options = {
        "files": contents,
        "packages": folders,
        "asset_root": None if asset_root is None else check.path("asset_root", asset_root),
        "up": None if up is None else check.instance("up", up, str),
        "crease_degrees": check.number("crease_degrees", crease_degrees, 0, 180),
        "limits": [f"{name}={value}" for name, value in _items("limits", limits).items()],
    }
    scene = Scene()
    scene._native, scene._camera, warnings = _native.load(path, options)
    scene._ids.assign_to_roots(scene._native)
    warn(warnings)
    return scene


def _items(name: str, mapping: object) -> dict[str, object]:
    if mapping is None:
        return {}
    if not isinstance(mapping, Mapping):
        raise TypeError(f"{name} must be a dict, not {type(mapping).__name__}")
    return {check.path(f"each key of {name}", key): value for key, value in mapping.items()}


def _bytes(name: str, data: object) -> bytes:
    if not isinstance(data, (bytes, bytearray, memoryview)):
        raise TypeError(f"{name} must be bytes, not {type(data).__name__}")
    return bytes(data)
