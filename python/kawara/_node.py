"""Handles to the nodes of a scene."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as check
from . import _native
from ._arguments import Color, Floats, Rgba
from ._camera import Camera
from ._light import Light
from ._material import Material, checked_changes
from ._mesh import Mesh

if TYPE_CHECKING:
    from ._scene import Scene

Key = tuple[int, int]
"""A node's index, and the number of times that the index had been freed before."""


class Node:
    """An object, light, camera or group in a scene, or one part of a model. `Scene.add` returns one.

    Assigning to an attribute changes the scene. The arrays that attributes return are read-only copies. Once the
    node has been removed, using it raises `ValueError`.
    """

    __slots__ = ("_key", "_scene")

    def __init__(self, scene: Scene, key: Key) -> None:
        self._scene = scene
        self._key = key

    @property
    def scene(self) -> Scene:
        """The scene that it is in."""
        return self._scene

    @property
    def index(self) -> int:
        """Its number in `Frame.nodes` and for `Scene.node`. A removed node's number is reused."""
        return self._key[0]

    @property
    def name(self) -> str:
        """Its name, which need not be unique."""
        return self._scene._native.name(self._key)

    @name.setter
    def name(self, name: str) -> None:
        self._scene._native.set_name(self._key, check.instance("name", name, str))

    @property
    def id(self) -> int | None:
        """Its value in `Frame.ids`. A node that has no id of its own has its parent's; assign `None` for that."""
        return self._scene._native.label(self._key)

    @id.setter
    def id(self, id: int | None) -> None:
        self._scene._ids.assign(self._scene._native, self._key, id)

    @property
    def visible(self) -> bool:
        """If False, the node and its descendants are not drawn, cast no shadows and give no light."""
        return not self._scene._native.hidden(self._key)

    @visible.setter
    def visible(self, visible: bool) -> None:
        self._scene._native.set_hidden(self._key, not check.flag("visible", visible))

    # Poses

    @property
    def pose(self) -> Floats:
        """The 4x4 matrix `parent_from_node`, or `world_from_node` if it has no parent. It may include a scale."""
        return check.read_only(self._scene._native.pose(self._key))

    @pose.setter
    def pose(self, pose: ArrayLike) -> None:
        self._scene._native.set_pose(self._key, check.pose(pose))

    @property
    def position(self) -> Floats:
        """The translation in `pose`."""
        return self.pose[:3, 3]

    @position.setter
    def position(self, position: ArrayLike) -> None:
        pose = self.pose.copy()
        pose[:3, 3] = check.vector("position", position)
        self.pose = pose

    @property
    def world_pose(self) -> Floats:
        """The 4x4 matrix `world_from_node`."""
        return check.read_only(self._scene._native.world_pose(self._key))

    @property
    def bounds(self) -> Floats | None:
        """The min and max corners of the world-space bounding box, with its descendants; `None` if it is empty."""
        return self._scene._bounds(self._key)

    # The hierarchy

    @property
    def parent(self) -> Node | None:
        """The node that `pose` is relative to."""
        key = self._scene._native.parent(self._key)
        return None if key is None else Node(self._scene, key)

    @property
    def children(self) -> list[Node]:
        """The nodes whose parent this is."""
        return [Node(self._scene, key) for key in self._scene._native.children(self._key)]

    def find(self, name: str) -> Node:
        """Return the first of this node and its descendants that has this name, or raise `KeyError`."""
        return self._scene._find(self._key, name)

    # Meshes and materials

    @property
    def meshes(self) -> list[tuple[Node, Mesh, Material]]:
        """Each mesh of this node and its descendants, with the node that holds it and its material."""
        parts = self._scene._native.parts(self._key)
        return [
            (Node(self._scene, key), Mesh._wrap(mesh), Material._wrap(material)) for key, _, mesh, material in parts
        ]

    def _parts(self) -> list[tuple[Key, int, _native.Mesh, _native.Material]]:
        parts = self._scene._native.parts(self._key)
        if not parts:
            raise ValueError(f"{self!r} has no mesh")
        return parts

    def _only_part(self) -> tuple[Key, int, _native.Mesh, _native.Material]:
        part, *others = self._parts()
        if others and others[0][0] != self._key and part[0] == self._key:
            return part
        if others:
            raise ValueError(f"{self!r} has {1 + len(others)} meshes; choose one of node.meshes")
        return part

    @property
    def mesh(self) -> Mesh:
        """Its only mesh, or its model's. With several, this raises `ValueError`."""
        return Mesh._wrap(self._only_part()[2])

    @mesh.setter
    def mesh(self, mesh: Mesh) -> None:
        key, index, _, _ = self._only_part()
        self._scene._native.set_part(key, index, check.instance("mesh", mesh, Mesh)._native, None)

    @property
    def vertices(self) -> NDArray[np.float32]:
        """The vertex positions of `mesh`, in this node's frame. Assigning computes the normals again."""
        key, _, mesh, _ = self._only_part()
        return check.read_only(_transformed(Mesh._wrap(mesh).vertices, self._pose_of(key)))

    @vertices.setter
    def vertices(self, vertices: ArrayLike) -> None:
        pose = self._pose_of(self._only_part()[0])
        if pose is not None:
            inverse = np.linalg.pinv(pose).astype(np.float64)
            vertices = _transformed(check.array("vertices", vertices, np.float32, ("N", 3)), inverse)
        self.mesh = self.mesh.with_vertices(vertices)

    def triangles(self) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """Return the vertices and the faces of all the object's triangle meshes together, in this node's frame."""
        vertices, faces = [np.empty((0, 3), np.float32)], [np.empty((0, 3), np.int64)]
        count = 0
        for key, _, native, _ in self._own_parts():
            mesh = Mesh._wrap(native)
            if mesh.faces.shape[1] == 3:
                vertices.append(_transformed(mesh.vertices, self._pose_of(key)))
                faces.append(mesh.faces.astype(np.int64) + count)
                count += len(vertices[-1])
        return np.vstack(vertices), np.vstack(faces)

    def _pose_of(self, descendant: Key) -> Floats | None:
        """`node_from_descendant`, or `None` if that is the identity."""
        native, pose = self._scene._native, np.eye(4)
        key: Key | None = descendant
        while key is not None and key != self._key:
            pose = native.pose(key) @ pose
            key = native.parent(key)
        return None if np.array_equal(pose, np.eye(4)) else pose

    def _mask_values(self, has_nodes: bool) -> tuple[str, list[int]]:
        """The output that tells this object from all others, and the values that it has there."""
        native = self._scene._native
        holders = {part[0] for part in self._own_parts()}
        if has_nodes:
            return "nodes", [index for index, _ in holders]
        ids = {native.label(key) for key in holders}
        # An automatic id belongs to one object, so the scene need not be searched.
        if ids != {self._scene._ids.automatic.get(self._key, -1)}:
            everything = (part[0] for root in native.children(None) for part in native.parts(root))
            if None in ids or any(native.label(key) in ids and key not in holders for key in everything):
                raise ValueError(f"{self!r} has no id to itself; give it one, or add 'nodes' to the outputs")
        return "ids", [id for id in ids if id is not None]

    def _own_parts(self) -> list[tuple[Key, int, _native.Mesh, _native.Material]]:
        """The parts of this object, without those of other objects that are attached to it. For a group, all."""
        parts, id = self._parts(), self.id
        return [part for part in parts if self._scene._native.label(part[0]) == id] or parts

    @property
    def material(self) -> Material:
        """Its first mesh's material. Assigning to it sets all its meshes, but not descendants that have other ids."""
        return Material._wrap(self._own_parts()[0][3])

    @material.setter
    def material(self, material: Material) -> None:
        native = check.instance("material", material, Material)._native
        for key, index, _, _ in self._own_parts():
            self._scene._native.set_part(key, index, None, native)

    @property
    def color(self) -> Rgba:
        """The color of `material`. Assigning to it changes only the color of each material; textures multiply it."""
        return self.material.color

    @color.setter
    def color(self, color: Color) -> None:
        changes = checked_changes(None, {"color": color})
        for key, index, _, material in self._own_parts():
            self._scene._native.set_part(key, index, None, material.changed(changes))

    # Lights and cameras

    @property
    def light(self) -> Light | None:
        """The light at this node's origin."""
        fields = self._scene._native.light(self._key)
        return None if fields is None else Light(**fields)

    @light.setter
    def light(self, light: Light | None) -> None:
        self._scene._native.set_light(self._key, None if light is None else check.instance("light", light, Light))

    @property
    def camera(self) -> Camera | None:
        """The camera that this node holds, with its current pose in the world."""
        native = self._scene._native.camera(self._key)
        return None if native is None else Camera._wrap(native, self._scene._camera_size(self._key))

    # Robots

    @property
    def joints(self) -> Mapping[str, float | tuple[float, ...]]:
        """The positions of a robot's joints, in radians and meters, without the fixed and the mimic joints.

        Assign a dictionary to move some joints, or an array with all of them in this order. Limits are not enforced.
        A planar joint has (x, y, angle), and a floating joint has (x, y, z, roll, pitch, yaw).
        """
        joints = self._scene._native.joints(self._key)
        return MappingProxyType({name: values[0] if len(values) == 1 else tuple(values) for name, _, values in joints})

    @joints.setter
    def joints(self, positions: Mapping[str, ArrayLike] | ArrayLike) -> None:
        native = self._scene._native
        if isinstance(positions, Mapping):
            pairs = [
                (check.instance("each key of joints", name, str), check.finite(f"joints[{name!r}]", value, (), ("N",)))
                for name, value in positions.items()
            ]
        else:
            joints = native.joints(self._key)
            values = iter(check.finite("joints", positions, (sum(len(values) for _, _, values in joints),)))
            pairs = [(name, [next(values) for _ in current]) for name, _, current in joints]
        native.set_joints(self._key, pairs)

    @property
    def joint_limits(self) -> Mapping[str, tuple[float, float]]:
        """The lower and upper limit of each of `joints`. They are infinite if the joint has none."""
        joints = self._scene._native.joints(self._key)
        return MappingProxyType({name: limits or (-np.inf, np.inf) for name, limits, _ in joints})

    @property
    def links(self) -> Mapping[str, Node]:
        """A robot's links, by name."""
        return MappingProxyType({name: Node(self._scene, key) for name, key in self._scene._native.links(self._key)})

    def link(self, name: str) -> Node:
        """Return one of a robot's links, or raise `KeyError`."""
        key = self._scene._native.link(self._key, check.instance("name", name, str))
        if key is None:
            raise KeyError(f"the robot has no link {name!r}; it has {', '.join(map(repr, self.links))}")
        return Node(self._scene, key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self._scene is other._scene and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __reduce__(self) -> tuple[type[Node], tuple[Scene, Key]]:
        return Node, (self._scene, self._key)

    def __repr__(self) -> str:
        if self not in self._scene:
            return "<kawara.Node, removed>"
        return f"<kawara.Node {self.name!r}, index {self.index}, id {self.id}>"


def _transformed(points: NDArray[np.float32], pose: Floats | None) -> NDArray[np.float32]:
    return points if pose is None else (points @ pose[:3, :3].T + pose[:3, 3]).astype(np.float32)
