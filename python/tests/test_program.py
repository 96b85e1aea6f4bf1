"""The `kawara` command, and the same bytes as from Rust."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kawara


def test_the_version_and_the_exit_status(python):
    assert python("-m", "kawara", "--version") == f"kawara {kawara.__version__}\n"
    assert "Usage: kawara render" in python("-m", "kawara", "render", "--help")
    python("-m", "kawara", "render", "missing.glb", "-o", "a.png", status=2)


def test_a_model_gives_the_same_bytes_as_the_command(python, root, tmp_path):
    path = root / "scenes/assets/pavilion.dae"
    files = ["-o", "rgba.png", "--depth", "depth.npy", "--normals", "normals.npy", "--triangle-ids", "triangles.npy"]
    python("-m", "kawara", "render", path, "--size", "160x120", "--shadows", *files)
    outputs = ("rgba", "depth", "normals", "triangle_ids")
    frame = kawara.load(path).render(outputs=outputs, size=(160, 120), lights="studio", shadows=True)
    assert frame.depth.any()
    assert_array_equal(frame.rgba, kawara.read_image(tmp_path / "rgba.png"))
    assert_array_equal(frame.depth, np.nan_to_num(np.load(tmp_path / "depth.npy"), posinf=0))
    assert_array_equal(frame.normals, np.load(tmp_path / "normals.npy"))
    assert_array_equal(frame.triangle_ids, np.load(tmp_path / "triangles.npy"))


@pytest.mark.parametrize("name", ["glass", "materials", "particles", "shadows"])
def test_a_scene_file_gives_the_same_bytes_as_the_command(python, root, tmp_path, name):
    path = root / f"scenes/{name}.toml"
    python("-m", "kawara", "render", path, "--size", "160x90", "--time", "1", "-o", "a.png")
    scene = kawara.load(path)
    scene.time = 1
    assert_array_equal(scene.render(outputs="rgba", size=(160, 90)).rgba, kawara.read_image(tmp_path / "a.png"))


def test_a_batch_starts_workers_that_ignore_modules_in_the_current_folder(python, root, tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit(9)")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/command").write_text("from kawara.__main__ import main; main()")
    summary = python("bin/command", "batch", root / "scenes/assets/cherry.dae", "-o", "out", "--size", "32")
    assert "1 drawn" in summary
    assert kawara.read_image(tmp_path / "out/cherry.dae.png").any()


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_stops_the_command(environment, root):
    # Nobody reads most of the picture, so the command waits inside the extension module.
    command = [sys.executable, "-m", "kawara", "render", root / "scenes/materials.toml", "-o", "-"]
    # A shell ignores the signal in background jobs, and children inherit that.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        signal.signal(signal.SIGINT, previous)
        assert process.stdout.read(4) == b"\x89PNG"
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT
