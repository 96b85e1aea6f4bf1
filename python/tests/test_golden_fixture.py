"""The pytest plugin."""

import pytest

TEST = """
import kawara, pytest

@pytest.mark.parametrize("case", ["a/b", "a:b"])
def test_ball(kawara_golden, case):
    scene = kawara.Scene()
    scene.add(kawara.Mesh.sphere(), color={color!r}).visible = {visible}
    kawara_golden(scene.render(size=(32, 32), shading="unlit"), max_distance=2)
"""


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def run(color, *options, visible=True):
        pytester.makepyfile(test_shapes=TEST.format(color=color, visible=visible))
        return pytester.runpytest_inprocess("-p", "kawara.testing", "--assert=plain", *options)

    return run


def test_goldens_fail_until_approved_and_then_catch_changes(pytester, run):
    folder = pytester.path / "goldens/test_shapes"
    run("#800000").assert_outcomes(failed=2)
    run("#800000", "--kawara-approve").assert_outcomes(passed=2)
    goldens = {path: path.read_bytes() for path in folder.iterdir()}
    assert len(goldens) == 2
    run("rgb(129 0 0)").assert_outcomes(passed=2)

    result = run("blue")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["*failed.html*pytest --kawara-approve*test_shapes.py::test_ball*"])
    assert len(list(folder.glob("*.failed.html"))) == 2
    run("blue", "--kawara-approve", visible=False).assert_outcomes(failed=2)
    assert all(path.read_bytes() == contents for path, contents in goldens.items())
