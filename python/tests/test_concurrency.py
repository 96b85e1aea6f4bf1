"""Threads and processes."""

import multiprocessing
import os
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kawara

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture(autouse=True)
def default_threads():
    yield
    kawara.set_num_threads(None)


def test_the_thread_count_does_not_change_the_bytes(scene, camera):
    expected = scene.render(camera).rgb
    for count in (1, 3):
        kawara.set_num_threads(count)
        assert kawara.get_num_threads() == count
        assert_array_equal(scene.render(camera).rgb, expected)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_the_default_count_follows_the_affinity(python):
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert python("-c", f"import kawara; {pin}; print(kawara.get_num_threads())") == "1\n"


def test_rendering_releases_the_gil(scene, camera):
    """With no forced switches, the other thread can run only while a render has released the GIL."""
    start, has_run = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: start.wait() and has_run.set())
    other.start()
    scene.render(camera)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        start.set()
        assert any(scene.render(camera) and has_run.is_set() for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_render_whole_snapshots_while_others_change_the_scene(scene, camera, square):
    ball = scene.find("ball")
    positions = [(0.15, 0, 0.8), (-0.15, 0, 0.8)]
    expected = set()
    for ball.position in positions:
        expected.add(scene.render(camera).rgb.tobytes())

    def work(number):
        ball.position = positions[number % 2]
        group = scene.add()
        group.visible = False
        scene.add(square, parent=group).vertices = square.vertices * 2
        scene.time = number
        frames = scene.render([camera, camera]).rgb
        scene.remove(group)
        assert_array_equal(frames[0], frames[1])
        return frames[0].tobytes()

    with ThreadPoolExecutor(6) as threads:
        assert set(threads.map(work, range(120))) == expected


def use_everything(scene, camera, path):
    """Calls each function that uses the thread pool."""
    scene = pickle.loads(pickle.dumps(scene))
    scene.add(kawara.load(path), position=(0, 0, 50))
    sphere = kawara.Mesh.sphere(0.1, segments=256)
    node = scene.add(kawara.Mesh(sphere.vertices, sphere.faces), position=(-0.2, 0, 1))
    node.vertices = node.vertices / 2
    node.material = kawara.Material(texture=np.ones((600, 600, 4)))
    scene.time = 1
    frame = scene.render([camera, scene.framed_camera(node, size=camera.size)], "rgba")
    return frame._repr_png_(), scene.bounds.tolist(), scene.amodal_masks(camera, [node]).sum(), scene.why_empty(camera)


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_worker_processes_after_the_parent_has_rendered(scene, camera, root, method):
    arguments = (scene, camera, root / "scenes/assets/cherry.dae")
    expected = use_everything(*arguments)
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.starmap_async(use_everything, [arguments] * 2).get(timeout=120) == [expected] * 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forking_while_another_thread_renders_the_same_scene(scene, camera):
    """As a data loader does: the child inherits the scene, and changes it."""
    expected = scene.render(camera).rgb
    stop = threading.Event()

    def render_until_stopped():
        while not stop.is_set():
            scene.render(camera)

    def child():
        scene.find("ball").pose = scene.find("ball").pose
        assert_array_equal(scene.render(camera).rgb, expected)

    with ThreadPoolExecutor(1) as threads:
        rendering = threads.submit(render_until_stopped)
        try:
            for _ in range(10):
                process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
                process.start()
                process.join(timeout=60)
                assert process.exitcode == 0
        finally:
            stop.set()
        rendering.result()
