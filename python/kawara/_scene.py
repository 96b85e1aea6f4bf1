"""Scenes."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as check
from . import _native, _trimesh
from ._arguments import Color, Floats, Size
from ._camera import DEFAULT_SIZE, Camera
from ._frame import Frame, OutputName
from ._ids import Ids
from ._light import Light
from ._material import Material
from ._mesh import Axis, Mesh
from ._node import Key, Node
from ._options import RenderOptions, checked_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

Cameras = Camera | Node | Iterable[Camera | Node] | None


class Scene:
    """Objects, lights and cameras in a right-handed world, in meters. A loaded model is a scene too.

    Any number of threads can render and change a scene. A render shows the scene as it was when the call began.
    A scene can be pickled together with its nodes.

    Args:
        up: The axis that points up. Only automatic framing uses it: models are not rotated.
    """

    __slots__ = ("__weakref__", "_camera", "_camera_sizes", "_ids", "_native")

    def __init__(self, up: Literal["y", "z"] = "y") -> None:
        self._native = _native.Scene.empty(check.choice("up", up, ("y", "z")))
        self._ids = Ids()
        self._camera_sizes: dict[Key, tuple[int, int]] = {}
        # The camera that a scene file selects.
        self._camera: Key | None = None

    @property
    def up(self) -> Axis:
        """The axis that points up. A loaded model has its file's."""
        return cast(Axis, self._native.up())

    def copy(self) -> Scene:
        """Return an independent scene that shares the meshes and textures. `copy.node(node.index)` finds a node in it."""
        scene = object.__new__(type(self))
        scene._camera = self._camera
        scene._native = self._native.copy()
        scene._ids = copy.deepcopy(self._ids)
        scene._camera_sizes = dict(self._camera_sizes)
        return scene

    def __copy__(self) -> Scene:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, object]) -> Scene:
        return self.copy()

    # Adding and removing

    def add(
        self,
        item: Scene | Mesh | Light | Camera | _trimesh.Trimesh | None = None,
        *,
        pose: ArrayLike | None = None,
        position: ArrayLike | None = None,
        parent: Node | None = None,
        material: Material | None = None,
        color: Color | None = None,
        id: int | None = None,
        name: str | None = None,
    ) -> Node:
        """Add an item, and return its node. Adding a model or a mesh many times shares its geometry and textures.

        Args:
            item: A loaded model or another scene, a mesh, a light, a camera, or a trimesh `Trimesh`, `PointCloud`,
                `Path3D` or `Scene`. A model keeps its file's axes. With no item, the node is an empty group.
            pose: The 4x4 matrix `parent_from_node`. The default is the identity, or a camera's own pose.
            position: Replaces the translation in `pose`.
            parent: A node that this one moves with.
            material: For a mesh, the default is white and diffuse. For a model, it replaces all the materials.
            color: Replaces the color of each material.
            id: The object's value in `Frame.ids`, from 0. The default is one more than the highest so far.
            name: A name for `find`.
        """
        parent_key = None if parent is None else self._key_of("parent", parent)
        if item is None or isinstance(item, (Mesh, Light, Camera)):
            node = Node(self, self._native.add_group(parent_key))
            chosen_ids: dict[Key, int] = {}
        else:
            node, chosen_ids = self._add_model(item if isinstance(item, Scene) else _scene_of(item), parent_key)
        try:
            self._fill(node, item)
            settings = {"pose": pose, "position": position, "material": material, "color": color, "name": name}
            for attribute, value in settings.items():
                if value is not None:
                    setattr(node, attribute, value)
            for key, chosen in chosen_ids.items():
                Node(self, key).id = chosen
            if id is not None:
                node.id = id
            elif not (item is None or isinstance(item, (Light, Camera))):
                self._ids.assign_automatic(self._native, node._key)
        except BaseException:
            self.remove(node)
            raise
        return node

    def _fill(self, node: Node, item: object) -> None:
        if isinstance(item, Mesh):
            material = Material(alpha_mode="blend") if item._native.has_translucent_vertices() else Material()
            self._native.add_part(node._key, item._native, material._native)
        elif isinstance(item, Light):
            node.light = item
        elif isinstance(item, Camera):
            self._native.set_camera(node._key, item._native)
            self._camera_sizes[node._key] = item.size
            node.pose = item.pose

    def _add_model(self, model: Scene, parent: Key | None) -> tuple[Node, dict[Key, int]]:
        """Add the model as one object without ids. Return its node, and the ids that the user chose in it."""
        native = model._native.copy()
        if model.time == 0 and self.time != 0:
            native.set_time(self.time)
        root, copies = self._native.add_model(parent, native)
        chosen_ids = {}
        for original, key, id in copies:
            if id is not None and original not in model._ids.automatic:
                chosen_ids[key] = id
            if original in model._camera_sizes:
                self._camera_sizes[key] = model._camera_sizes[original]
        return Node(self, root), chosen_ids

    def remove(self, node: Node) -> None:
        """Remove a node and its descendants, and free what no other node uses."""
        for key in self._native.remove(self._key_of("node", node)):
            self._ids.release(key)
            self._camera_sizes.pop(key, None)
            if key == self._camera:
                self._camera = None

    # Finding nodes

    @property
    def children(self) -> list[Node]:
        """The nodes that have no parent."""
        return [Node(self, key) for key in self._native.children(None)]

    @property
    def nodes(self) -> list[Node]:
        """All nodes, including those inside models."""
        return [Node(self, key) for key in self._native.branch(None)]

    def node(self, index: int) -> Node:
        """Return the node with this `Node.index`, which is its value in `Frame.nodes`, or raise `IndexError`."""
        index = check.integer("index", index, -(2**31), 2**31)
        key = self._native.key_at(index) if index >= 0 else None
        if key is None:
            raise IndexError(f"the scene has no node with index {index}")
        return Node(self, key)

    def find(self, name: str) -> Node:
        """Return the first node that has this name, or raise `KeyError`."""
        return self._find(None, name)

    def _find(self, under: Key | None, name: str) -> Node:
        key = self._native.find(under, check.instance("name", name, str))
        if key is None:
            raise KeyError(f"there is no node named {name!r}")
        return Node(self, key)

    def __contains__(self, node: object) -> bool:
        return isinstance(node, Node) and node._scene is self and self._native.contains(node._key)

    def _key_of(self, name: str, node: object) -> Key:
        node = check.instance(name, node, Node)
        if node._scene is not self:
            raise ValueError(f"{name} belongs to another scene")
        if not self._native.contains(node._key):
            raise ValueError(f"{name} has been removed from its scene")
        return node._key

    @property
    def bounds(self) -> Floats | None:
        """The min and max corners of the bounding box, with shape (2, 3); `None` if the scene is empty."""
        return self._bounds(None)

    def _bounds(self, under: Key | None) -> Floats | None:
        bounds = self._native.bounds(under)
        return None if bounds is None else check.read_only(np.array(bounds))

    # Animation

    @property
    def time(self) -> float:
        """The time in seconds. Assigning to it poses the animations, skins, morph targets and particles."""
        return self._native.time()

    @time.setter
    def time(self, seconds: float) -> None:
        self._native.set_time(check.number("time", seconds))

    @property
    def duration(self) -> float:
        """The time by which every playing animation has played once."""
        return self._native.duration()

    @property
    def animations(self) -> list[str]:
        """The names of the animations."""
        return self._native.animations()

    def play(self, animation: str | int) -> None:
        """Play only the animation with this name or index. To choose for one model, call this before adding it."""
        if not isinstance(animation, str):
            animation = str(check.integer("animation", animation, 0, 2**31))
        self._native.select_animation(animation)

    # Rendering

    def framed_camera(
        self,
        node: Node | None = None,
        *,
        size: Size = DEFAULT_SIZE,
        direction: ArrayLike | None = None,
        fov_degrees: float = 35,
        orthographic: bool = False,
    ) -> Camera:
        """Return a camera whose image the scene, or one node with its descendants, just fills.

        Args:
            size: The image's width and height.
            direction: The direction in which the camera looks. The default is a three-quarter view from above.
            fov_degrees: The vertical field of view, unless `orthographic` is set.
        """
        size = check.size(size)
        native = self._native.framed_camera(
            None if node is None else self._key_of("node", node),
            size[0] / size[1],
            None if direction is None else check.direction("direction", direction),
            None if check.flag("orthographic", orthographic) else check.positive("fov_degrees", fov_degrees, below=180),
        )
        return Camera._wrap(native, size)

    def render(
        self,
        camera: Cameras = None,
        outputs: OutputName | Iterable[OutputName] = ("rgb",),
        *,
        size: Size | None = None,
        **options: Unpack[RenderOptions],
    ) -> Frame:
        """Render the scene on all cores, with the GIL released.

        Args:
            camera: A camera, a node that holds one, or a list of those with one image size. A list is much faster
                than separate calls for small images. The default is a scene file's camera, or else `framed_camera()`.
            outputs: Any of "rgb", "rgba", "linear", "depth", "normals", "positions", "ids", "nodes" and
                "triangle_ids". `Frame` describes them.
            size: Replaces the camera's width and height, and keeps its field of view.
            samples: 1, 4 (the default) or 8 samples in each pixel, for antialiasing the colors.
            background: A color, an image of the same size as the result, or one such image for each camera.
            lights: "auto" uses the scene's lights if it has any, and otherwise three that move with the camera.
                "file" always uses the scene's, and "studio" always uses those three.
            ambient: Adds this fraction of its own color to every lit surface.
            shadows: Makes every directional and spot light cast shadows.
            shading: "lit", "unlit", "wireframe", or another of the command's debug shading modes.
            cull: "auto" culls back faces unless the material is double-sided. Or "back", "front" or "none".
            region: `(x, y, width, height)`. The result is exactly that crop of the whole image.
            work_limit: Raises the limit past which a frame is refused as too slow.

        A scene file's own settings replace the defaults, when it is rendered without being added to another scene.
        """
        cameras, is_list, size = self._cameras(camera, size)
        checked, photographs = checked_options(options, len(cameras), size) if options else ({}, None)
        arrays = _native.render(self._native, cameras, is_list, size, outputs, checked, photographs)
        return Frame(arrays, len(cameras) if is_list else None)

    def amodal_masks(
        self, camera: Cameras, objects: Iterable[Node], *, size: Size | None = None, **options: Unpack[RenderOptions]
    ) -> NDArray[np.bool_]:
        """Return the pixels that each object would cover if nothing occluded it, with shape (objects, H, W).

        An object is a node with its descendants, except those that have another id. A group whose meshes all have
        other ids means all of them. For a list of cameras the shape is (cameras, objects, H, W).
        """
        cameras, is_list, size = self._cameras(camera, size)
        if not isinstance(objects, Iterable):
            raise TypeError(f"objects must be a list of nodes, not {type(objects).__name__}")
        keys = [self._key_of("each of objects", node) for node in objects]
        checked, _ = checked_options(options, len(cameras), size)
        masks = _native.amodal_masks(self._native, cameras, size, keys, checked).view(np.bool_)
        return masks if is_list else masks[0]

    def why_empty(self, camera: Camera | Node | None = None, **options: Unpack[RenderOptions]) -> str | None:
        """Return the reason why a camera sees nothing, or `None` if it sees something."""
        (native,), _, size = self._cameras(None if camera is None else [camera], None)
        return _native.why_empty(self._native, native, size, checked_options(options, 1, size)[0])

    def _camera_size(self, key: Key | None) -> tuple[int, int]:
        return (key and self._camera_sizes.get(key)) or self._native.size() or DEFAULT_SIZE

    def _camera_of(self, camera: object) -> Camera:
        if isinstance(camera, Camera):
            return camera
        if not isinstance(camera, Node):
            raise TypeError(f"camera must be a Camera, a Node or a list of those, not {type(camera).__name__}")
        held = Node(self, self._key_of("camera", camera)).camera
        if held is None:
            raise ValueError(f"camera must be a node that holds a camera, but {camera!r} has none")
        return held

    def _cameras(self, camera: Cameras, size: Size | None) -> tuple[list[_native.Camera], bool, tuple[int, int]]:
        """Return the cameras, whether they were given as a list, and their image size."""
        size = None if size is None else check.size(size)
        if camera is None and self._camera is not None:
            camera = Node(self, self._camera)
        if camera is None:
            camera = self.framed_camera(size=size or self._camera_size(None))
        if isinstance(camera, (Camera, Node, str)) or not isinstance(camera, Iterable):
            camera = self._camera_of(camera)
            return [camera._native], False, size or camera._size
        cameras = [self._camera_of(item) for item in camera]
        sizes = {size} if size else {camera._size for camera in cameras}
        if not sizes:
            raise ValueError("camera must not be an empty list, unless size is given")
        if len(sizes) > 1:
            raise ValueError(f"each camera in a list must have the same size, but the sizes are {sorted(sizes)}")
        return [camera._native for camera in cameras], True, sizes.pop()

    def __repr__(self) -> str:
        return f"<kawara.Scene with {len(self._native.branch(None))} nodes, {self.up} up>"

    def _repr_png_(self) -> bytes | None:
        """The picture that a notebook shows."""
        return self.render(outputs="rgba")._repr_png_()


def _scene_of(item: object) -> Scene:
    scene = Scene()
    for name, pose, mesh, material in _trimesh.parts(item):
        scene.add(mesh, pose=pose, material=material, name=name)
    return scene
