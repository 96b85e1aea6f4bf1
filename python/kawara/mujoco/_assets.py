"""A model's meshes, height fields, skins, textures and visual settings, in the form that the native renderer takes."""

from __future__ import annotations

import warnings
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

# Indices, positions, normals and texture coordinates. The last two may be empty.
Mesh = tuple[NDArray[np.uint32], NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]

# Without texture coordinates, a vertex normal whose cosine to its face's normal is lower is replaced by that.
_MIN_SMOOTH_COSINE = 0.8


class Visual:
    """`Visual` of python/src/mujoco/mod.rs."""

    def __init__(self, model: mujoco.MjModel, width: int, height: int) -> None:
        vis, extent = model.vis, model.stat.extent
        self.width = width
        self.height = height
        self.numslices = min(max(vis.quality.numslices, 3), 1024)
        self.numstacks = min(max(vis.quality.numstacks, 2), 1024)
        self.numquads = min(max(vis.quality.numquads, 1), 1024)
        self.offsamples = vis.quality.offsamples
        self.shadowsize = vis.quality.shadowsize
        self.shadow_clip = vis.map.shadowclip * extent
        self.shadow_scale = vis.map.shadowscale
        self.linewidth = vis.global_.linewidth
        self.far = vis.map.zfar * extent
        self.fog_start = vis.map.fogstart * extent
        self.fog_end = vis.map.fogend * extent
        self.fog_rgba = vis.rgba.fog.tolist()
        self.haze = vis.map.haze
        self.haze_rgba = vis.rgba.haze.tolist()
        self.has_primitive_uvs = [int(part) for part in mujoco.mj_versionString().split(".")[:2]] >= [3, 12]


def _mesh(positions: ArrayLike, normals: ArrayLike = (), uvs: ArrayLike = (), indices: ArrayLike | None = None) -> Mesh:
    """Without indices, every three vertices are a triangle."""
    positions, normals, uvs = (np.ascontiguousarray(array, np.float32) for array in (positions, normals, uvs))
    if indices is None:
        indices = np.arange(positions.size // 3)
    return np.ascontiguousarray(indices, np.uint32), positions, normals, uvs


def _rows(array: NDArray[Any], start: int, count: int) -> NDArray[Any]:
    return array[start : start + count]


def _triangulate(grid: NDArray[Any]) -> NDArray[Any]:
    """Two triangles for each cell of a (rows, columns, 3) grid of points."""
    lower_left, lower_right, upper_left, upper_right = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
    vertices = [upper_left, lower_left, upper_right, lower_left, lower_right, upper_right]
    return np.stack(vertices, axis=2).reshape(-1, 3)


class Assets:
    """The native renderer calls these methods once for each asset that it draws."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._height_fields = b""
        skyboxes = np.flatnonzero(model.tex_type == mujoco.mjtTexture.mjTEXTURE_SKYBOX)
        self.skybox_id = int(skyboxes[0]) if skyboxes.size else None

    def mesh(self, data_id: int) -> Mesh:
        """Mesh `data_id // 2`, or its convex hull if `data_id` is odd."""
        model = self._model
        index, is_hull = divmod(data_id, 2)
        vertices = model.mesh_vert[model.mesh_vertadr[index] :]
        if is_hull:
            if (start := model.mesh_graphadr[index]) < 0:
                return _mesh(())
            vertex_count, face_count = model.mesh_graph[start : start + 2]
            return _mesh(vertices[_rows(model.mesh_graph, start + 2 + 3 * (vertex_count + face_count), 3 * face_count)])

        faces = model.mesh_faceadr[index], model.mesh_facenum[index]
        positions = vertices[_rows(model.mesh_face, *faces)]
        normals = model.mesh_normal[model.mesh_normaladr[index] + _rows(model.mesh_facenormal, *faces)]
        if (start := model.mesh_texcoordadr[index]) >= 0:
            return _mesh(positions, normals, model.mesh_texcoord[start + _rows(model.mesh_facetexcoord, *faces)])
        # Only single operations are used, since they round in the same way on every machine.
        x, y, z = np.cross(positions[:, 1] - positions[:, 0], positions[:, 2] - positions[:, 0]).T[..., None]
        length = np.maximum(np.sqrt(x * x + y * y + z * z), np.float32(1e-30))
        cosines = (normals[..., 0] * x + normals[..., 1] * y + normals[..., 2] * z) / length
        face_normals = np.stack([x, y, z], axis=2) / length[..., None]
        return _mesh(positions, np.where(cosines[..., None] < _MIN_SMOOTH_COSINE, face_normals, normals))

    def height_field(self, index: int) -> Mesh:
        """The surface, the four walls and the base, shaded flat."""
        model = self._model
        rows, columns = model.hfield_nrow[index], model.hfield_ncol[index]
        half_x, half_y, height, depth = model.hfield_size[index]
        x, y = np.meshgrid(np.linspace(-half_x, half_x, columns), np.linspace(-half_y, half_y, rows))
        z = _rows(model.hfield_data, model.hfield_adr[index], rows * columns).reshape(rows, columns) * height
        top = np.dstack([x, y, z])
        base = np.dstack([x, y, np.full_like(x, -depth)])
        # The edges run counterclockwise, so that the walls face outwards.
        edges = np.s_[0, :], np.s_[:, -1], np.s_[-1, ::-1], np.s_[::-1, 0]
        grids = [top, base[[-1, 0]][:, [0, -1]], *(np.stack([base[edge], top[edge]]) for edge in edges)]
        return _mesh(np.concatenate([_triangulate(grid) for grid in grids]))

    def height_fields_changed(self) -> bool:
        """Whether any height field differs from the last call."""
        previous = self._height_fields
        self._height_fields = self._model.hfield_data.tobytes() + self._model.hfield_size.tobytes()
        return self._height_fields != previous

    def skin(self, index: int) -> Mesh:
        """A skin in its bind pose."""
        model = self._model
        count, uv_start = model.skin_vertnum[index], model.skin_texcoordadr[index]
        return _mesh(
            _rows(model.skin_vert, model.skin_vertadr[index], count),
            uvs=_rows(model.skin_texcoord, uv_start, count) if uv_start >= 0 else (),
            indices=_rows(model.skin_face, model.skin_faceadr[index], model.skin_facenum[index]),
        )

    def texture(self, index: int) -> tuple[bool, list[NDArray[np.uint8]]]:
        """Whether it is a cube map, and its images: one, six, or none if its file cannot be read."""
        model = self._model
        if (start := model.tex_adr[index]) >= 0:
            shape = int(model.tex_height[index]), int(model.tex_width[index]), int(model.tex_nchannel[index])
            pixels = _rows(model.tex_data, int(start), shape[0] * shape[1] * shape[2]).reshape(shape)
            color_space = model.tex_colorspace[index] if hasattr(model, "tex_colorspace") else None
        else:
            try:
                pixels, color_space = mujoco.mj_loadTexture(model, index)
            except ValueError as error:
                warnings.warn(f"texture {index} is not drawn: {error}", stacklevel=2)
                return False, []
        if pixels.shape[2] < 3:
            pixels = np.ascontiguousarray(pixels[..., [0, 0, 0, 1][: pixels.shape[2] + 2]])
        if model.tex_type[index] != mujoco.mjtTexture.mjTEXTURE_2D:
            return True, np.split(pixels, 1 if pixels.shape[0] == pixels.shape[1] else 6)
        if color_space is not None and color_space == int(mujoco.mjtColorSpace.mjCOLORSPACE_SRGB):
            # OpenGL decodes such a texture, and MuJoCo never encodes the picture again.
            value = np.arange(256) / 255
            linear = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
            pixels = np.dstack([np.rint(linear * 255).astype(np.uint8)[pixels[..., :3]], pixels[..., 3:]])
        return False, [np.ascontiguousarray(pixels)]
