import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kawara

pytest_plugins = ["pytester"]


@pytest.fixture
def root():
    """The checkout."""
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def camera():
    """At the origin, looking along z. At z = 1, a pixel is 1 cm wide, and the axis is between four pixels."""
    return kawara.Camera.opencv([[100, 0, 39.5], [0, 100, 29.5], [0, 0, 1]], size=(80, 60))


@pytest.fixture
def square():
    """A square of 20 cm in x and y, which faces the camera."""
    vertices = np.array([[-1, -1, 0], [-1, 1, 0], [1, 1, 0], [1, -1, 0]]) / 10
    return kawara.Mesh(vertices, [[0, 1, 2], [0, 2, 3]], uvs=[[0, 0], [0, 1], [1, 1], [1, 0]])


@pytest.fixture
def scene(root):
    """A textured model and a translucent ball in front of the camera, under a light with shadows."""
    scene = kawara.Scene()
    model = kawara.load(root / "scenes/assets/pavilion.dae")
    scale = 0.5 / np.ptp(model.bounds, axis=0).max()
    scene.add(model, pose=np.diag([scale, -scale, -scale, 1]), position=(0, 0.2, 1.2), name="pavilion")
    scene.add(kawara.Mesh.sphere(0.1), position=(0.15, 0, 0.8), color=(1, 0.5, 0, 0.5), name="ball")
    scene.add(kawara.Light.directional((1, 1, 1), shadows=True))
    return scene


@pytest.fixture
def environment():
    """The variables with which a child process imports the same package, in any folder."""
    return os.environ | {"PYTHONPATH": str(Path(kawara.__file__).parents[1])}


@pytest.fixture
def python(environment, tmp_path):
    """Runs Python in a temporary folder, and returns its standard output."""

    def run(*arguments, status=0):
        command = [sys.executable, *map(str, arguments)]
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300, check=False
        )
        assert result.returncode == status, result.stderr
        return result.stdout

    return run
