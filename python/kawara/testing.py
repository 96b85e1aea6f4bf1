"""A pytest plugin for golden image tests. pytest loads it when Kawara is installed.

def test_duck(kawara_golden):
    kawara_golden(scene.render(camera))
"""

from __future__ import annotations

import dataclasses
import hashlib
import os
import re
import shlex
from pathlib import Path

import pytest
from numpy.typing import ArrayLike

from . import _arguments as check
from . import _native
from ._frame import Frame

_APPROVE = "--kawara-approve"
_MAX_NAME_LENGTH = 100


@dataclasses.dataclass
class Golden:
    """The type of the `kawara_golden` fixture."""

    folder: Path
    test_name: str
    approve: bool
    approve_command: str
    _used: set[Path] = dataclasses.field(default_factory=set)

    def __call__(
        self, image: Frame | ArrayLike, name: str | None = None, *, max_distance: int = 0, max_pixels: int = 0
    ) -> None:
        """Fail the test unless `image` matches its golden, `goldens/MODULE/TEST.png` beside the test's file.

        With `pytest --kawara-approve`, a golden that is missing or different is written instead.

        Args:
            image: A frame with "rgba" or "rgb", or an image.
            name: Tells the images of one test apart.
            max_distance: The difference that is allowed in each channel, out of 255.
            max_pixels: The number of pixels that may exceed `max_distance`.
        """
        __tracebackhide__ = True
        if isinstance(image, Frame):
            image = image.rgba if hasattr(image, "rgba") else image.rgb
        path = self.folder / _file_name(self.test_name if name is None else f"{self.test_name}.{name}")
        if path in self._used:
            raise ValueError("name must differ for each image of one test")
        self._used.add(path)
        pixels = check.pixels("image", image)
        if self.approve and not pixels.any():
            pytest.fail(f"{path}: the image is empty, so it is not approved; scene.why_empty(camera) gives the reason")
        failure = _native.check_golden(
            pixels,
            str(path),
            check.integer("max_distance", max_distance, 0, 255),
            check.integer("max_pixels", max_pixels, 0, 2**63),
            self.approve,
            self.approve_command,
        )
        if failure is not None:
            pytest.fail(failure)


def _file_name(name: str) -> str:
    """A name that is valid on every file system. If it had to change, a hash keeps it apart from similar names."""
    safe = re.sub(r"[^\w.\[\]-]", "_", name, flags=re.ASCII)[:_MAX_NAME_LENGTH]
    if safe != name:
        safe += "-" + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{safe}.png"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(_APPROVE, action="store_true", help="write the Kawara goldens that are missing or different")


@pytest.fixture
def kawara_golden(request: pytest.FixtureRequest) -> Golden:
    """Compare a frame or an image with its approved PNG. `pytest --kawara-approve` writes that file."""
    test_id = request.node.nodeid.partition("::")[2]
    return Golden(
        folder=request.path.parent / "goldens" / request.path.stem,
        test_name=test_id.replace("::", "."),
        approve=request.config.getoption(_APPROVE),
        approve_command=shlex.join(["pytest", _APPROVE, f"{os.path.relpath(request.path)}::{test_id}"]),
    )
