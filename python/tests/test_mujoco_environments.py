"""The lines that docs/mujoco.md gives for Gymnasium and dm_control, with OpenGL switched off."""

import gymnasium
import mujoco
import numpy as np
import pytest

import kawara.mujoco

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
OPTIONS = {"render_mode": "rgb_array", "width": 48, "height": 32}
WRAPPERS = [kawara.mujoco.attach_to_gymnasium, gymnasium.wrappers.AddRenderObservation]


@pytest.fixture(autouse=True)
def no_opengl(monkeypatch):
    """With this, both libraries raise an error if they try to create a context. dm_control reads it on import."""
    monkeypatch.setenv("MUJOCO_GL", "disable")


def test_a_gymnasium_environment_renders_in_each_mode():
    env = kawara.mujoco.attach_to_gymnasium(gymnasium.make("Ant-v5", camera_name="track", **OPTIONS))
    env.reset(seed=0)
    ant = env.unwrapped
    rgb, depth, _ = kawara.mujoco.Renderer(ant.model, 32, 48).render_all(ant.data, "track")
    assert np.array_equal(env.render(), rgb[0])
    both = ant.mujoco_renderer.render("rgbd_tuple")
    near, far = ant.model.stat.extent * np.array([ant.model.vis.map.znear, ant.model.vis.map.zfar])
    np.testing.assert_allclose(both[1], (1 - near / depth[0]) / (1 - near / far), atol=1e-6)
    assert np.array_equal(both[0], rgb[0]) and np.array_equal(both[1], ant.mujoco_renderer.render("depth_array"))
    ant.mujoco_renderer.viewer.add_marker(pos=ant.data.qpos[:3], size=[1, 1, 1])
    assert not np.array_equal(env.render(), rgb[0])
    assert np.array_equal(env.render(), rgb[0])
    env.close()
    with pytest.raises(TypeError, match="MuJoCo environment"):
        kawara.mujoco.attach_to_gymnasium(gymnasium.make("CartPole-v1"))


def observations(envs):
    first, _ = envs.reset(seed=0)
    second = envs.step(np.ones(envs.action_space.shape, envs.action_space.dtype))[0]
    envs.close()
    return np.array([first, second])


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_gymnasium_worker_processes_give_the_same_pixels(context):
    def make(mode, **arguments):
        return gymnasium.make_vec("Hopper-v5", 2, mode, arguments, WRAPPERS, **OPTIONS)

    expected = observations(make("sync"))
    assert expected.shape == (2, 2, 32, 48, 3) and not np.array_equal(*expected)
    assert np.array_equal(observations(make("async", context=context)), expected)


class CheetahPixels(gymnasium.Env):
    """A dm_control task for a vector environment."""

    observation_space = gymnasium.spaces.Box(0, 255, (32, 48, 3), np.uint8)
    action_space = gymnasium.spaces.Box(-1, 1, (6,))

    def __init__(self):
        from dm_control import suite
        from dm_control.suite.wrappers import pixels

        kawara.mujoco.patch_dm_control()
        task = suite.load("cheetah", "run", task_kwargs={"random": 0})
        self.env = pixels.Wrapper(task, render_kwargs={"height": 32, "width": 48, "camera_id": 0})

    def reset(self, *, seed=None, options=None):
        return self.env.reset().observation["pixels"], {}

    def step(self, action):
        return self.env.step(action).observation["pixels"], 0.0, False, False, {}


def test_dm_control_worker_processes_give_the_same_pixels():
    expected = observations(gymnasium.vector.SyncVectorEnv([CheetahPixels] * 2))
    assert not np.array_equal(*expected)
    assert np.array_equal(observations(gymnasium.vector.AsyncVectorEnv([CheetahPixels] * 2, context="fork")), expected)


def test_dm_control_physics_renders_each_output():
    from dm_control import suite

    kawara.mujoco.patch_dm_control()
    # This task uploads a new height field in each episode.
    env = suite.load("quadruped", "escape", task_kwargs={"random": 0})
    physics, depths = env.physics, []
    option = mujoco.MjvOption()
    option.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False
    for _ in range(2):
        env.reset()
        found = [physics.render(32, 48, "global", **mode) for mode in ({}, {"depth": True}, {"segmentation": True})]
        expected = kawara.mujoco.Renderer(physics.model.ptr, 32, 48).render_all(physics.data.ptr, "global", option)
        assert all(np.array_equal(array, batch[0]) for array, batch in zip(found, expected))
        depths.append(found[1])
    assert not np.array_equal(*depths)
    assert not np.array_equal(physics.render(32, 48, "global", render_flag_overrides={"segment": True}), found[0])
    assert np.array_equal(physics.render(32, 48, "global"), found[0])


def test_a_composer_task_with_camera_observations():
    from dm_control import manipulation

    kawara.mujoco.patch_dm_control()
    pixels = manipulation.load("reach_site_vision", seed=0).reset().observation["front_close"]
    assert pixels.shape == (1, 84, 84, 3) and len(np.unique(pixels)) > 100
