"""Converts trimesh's objects. They are recognized by their attributes, so trimesh is not imported."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ._material import Material, MaterialOptions
from ._mesh import Mesh

# The diffuse color of a trimesh material that was given none.
_DEFAULT_DIFFUSE = (102, 102, 102, 255)


class Trimesh(Protocol):
    """A `Trimesh`, `PointCloud`, `Path3D` or `Scene` of the trimesh package."""

    def apply_transform(self, matrix: Any, /) -> Any: ...


def parts(item: Any) -> Iterator[tuple[str, ArrayLike, Mesh, Material | None]]:
    """Yield the name, pose, mesh and material of each instance in `item`."""
    if not (hasattr(item, "graph") and hasattr(item, "geometry")):
        yield "", np.eye(4), *_convert(item)
        return
    converted = {name: _convert(geometry) for name, geometry in item.geometry.items()}
    for node in item.graph.nodes_geometry:
        pose, name = item.graph[node]
        yield str(node), pose, *converted[name]


def _convert(item: Any) -> tuple[Mesh, Material | None]:
    if not hasattr(item, "vertices"):
        hint = "; load a file with kawara.load" if isinstance(item, str) or hasattr(item, "__fspath__") else ""
        raise TypeError(f"item must be a Scene, Mesh, Light, Camera or trimesh object, not {type(item).__name__}{hint}")
    if hasattr(item, "vertex_nodes"):
        return Mesh(item.vertices, item.vertex_nodes), None
    if not hasattr(item, "faces"):
        colors = getattr(item, "colors", ())
        return Mesh(item.vertices, colors=colors if len(colors) else None), None

    vertices, faces = np.asarray(item.vertices), np.asarray(item.faces).reshape(-1, 3)
    # As trimesh's exporters do, use the normals only if it has them already. It would smooth every edge.
    normals = item.vertex_normals if "vertex_normals" in getattr(item, "_cache", ()) else None
    visual: Any = getattr(item, "visual", None)
    kind = getattr(visual, "kind", None)
    if kind == "face":
        corners = faces.ravel()
        normals = None if normals is None else normals[corners]
        colors = np.repeat(visual.face_colors, 3, axis=0)
        return Mesh(vertices[corners], np.arange(len(corners)).reshape(-1, 3), normals=normals, colors=colors), None
    if kind == "texture":
        # trimesh's v runs up the image.
        uvs = None if visual.uv is None else visual.uv[:, :2] * (1, -1) + (0, 1)
        return Mesh(vertices, faces, normals=normals, uvs=uvs), _material(visual.material, has_uvs=uvs is not None)
    return Mesh(vertices, faces, normals=normals, colors=visual.vertex_colors if kind == "vertex" else None), None


def _material(material: Any, has_uvs: bool) -> Material | None:
    if hasattr(material, "diffuse"):
        has_default_color = tuple(material.diffuse) == _DEFAULT_DIFFUSE
        has_texture = has_uvs and not _is_placeholder(material.image)
        texture = material.image if has_texture else None
        return Material(None if has_default_color else material.diffuse, texture=texture)
    if not hasattr(material, "baseColorFactor"):
        return None

    options: MaterialOptions = {
        "metallic": 1.0 if material.metallicFactor is None else material.metallicFactor,
        "roughness": 1.0 if material.roughnessFactor is None else material.roughnessFactor,
        "emissive": "black" if material.emissiveFactor is None else _srgb(material.emissiveFactor),
        "double_sided": bool(material.doubleSided),
        "alpha_mode": "blend" if material.alphaMode == "BLEND" else "opaque",
    }
    if material.alphaMode == "MASK":
        options["alpha_mode"] = "mask"
        options["alpha_cutoff"] = 0.5 if material.alphaCutoff is None else material.alphaCutoff
    if has_uvs:
        options["texture"] = material.baseColorTexture
        options["metallic_roughness_texture"] = material.metallicRoughnessTexture
        options["normal_texture"] = material.normalTexture
        options["occlusion_texture"] = material.occlusionTexture
        options["emissive_texture"] = material.emissiveTexture
    factor = np.ones(4) if material.baseColorFactor is None else material.baseColorFactor / 255
    return Material([*_srgb(factor[:3]), factor[3]], **options)


def _is_placeholder(image: Any) -> bool:
    """trimesh gives a dark gray image of 2x2 pixels to a mesh that has texture coordinates but no material."""
    return getattr(image, "size", None) == (2, 2) and bool(np.all(np.asarray(image)[..., :3] == 100))


def _srgb(linear: Any) -> list[float]:
    return [12.92 * value if value <= 0.0031308 else 1.055 * value ** (1 / 2.4) - 0.055 for value in linear.clip(0, 1)]
