"""Gives ids to objects."""

from . import _arguments as check
from . import _native
from ._node import Key

MAX_ID = 2**31 - 1


class Ids:
    """Keeps a scene's automatic ids apart from those that the user chose, so that no two objects merge by accident."""

    def __init__(self) -> None:
        self.automatic: dict[Key, int] = {}
        self._taken: set[int] = set()
        self._next = 0

    def assign_automatic(self, scene: _native.Scene, key: Key) -> None:
        """Give the node an id above all that the scene has had."""
        id = self._next
        if id > MAX_ID:
            raise ValueError(f"id must be given, because the scene has used the highest, {MAX_ID}")
        self._next = id + 1
        scene.set_label(key, id)
        self.automatic[key] = id
        self._taken.add(id)

    def assign_to_roots(self, scene: _native.Scene) -> None:
        """Make an object of each top-level node of a file. A scene file's own labels are kept."""
        self._next = scene.max_label() + 1
        for key in scene.children(None):
            if scene.label(key) is None:
                self.assign_automatic(scene, key)

    def assign(self, scene: _native.Scene, key: Key, id: int | None) -> None:
        if id is not None:
            id = check.integer("id", id, 0, MAX_ID)
            if id in self._taken and self.automatic.get(key) != id:
                raise ValueError(f"id {id} is the automatic id of another object; choose an id for that object too")
        scene.set_label(key, id)
        self.release(key)
        if id is not None and id >= self._next:
            self._next = id + 1

    def release(self, key: Key) -> None:
        self._taken.discard(self.automatic.pop(key, -1))
