"""A short lecture with one of each kind of reveal."""

from contextlib import contextmanager

from engine.document.claim import Claim
from engine.document.edits.regression import set_shown
from engine.document.edits.scenes import reset_to_scene
from engine.document.lecture import Lecture, LocalizedText, Scene, SceneState
from engine.document.regression import get_default_regression
from engine.document.worksheet import Worksheet
from gui.core import theme
from gui.rendering.offscreen import OffscreenRenderer

SCENES = (
    Scene(
        SceneState(claim=Claim("tr(A B) = tr(B A)")),
        LocalizedText("One trace", "同一个迹"),
        LocalizedText("$A'$ costs $5 or $6 <b>#x</b>", "看 $A'$"),
        LocalizedText("Say 69"),
    ),
    Scene(SceneState(claim=Claim("tr(A B C) = tr(A C B)", is_hidden=True)), LocalizedText("Vote")),
    Scene(
        SceneState("derivation", worksheet=Worksheet("tr(A B)\n= tr(B A)", revealed_count=1)), LocalizedText("Proof")
    ),
    Scene(
        SceneState("least-squares", regression=set_shown(get_default_regression(), "fit", False)),
        LocalizedText("Guess"),
        reveals_fit=True,
    ),
)


def load_scenes(app, scenes=SCENES):
    app.store.load_lecture(reset_to_scene(Lecture(scenes=scenes), 0))
    app.wait_until_idle()
    return app


def resize_to_projector(app):
    """Resize the presenting window to 1280×720, independent of the test screen's size."""
    app.window.showNormal()
    app.window.resize(1280, 720)
    app.qtbot.waitUntil(lambda: app.window.size().toTuple() == (1280, 720) and theme.current.scale == 1.2)
    app.window.activateWindow()
    app.wait_until_idle()


def get_scene_titles(app):
    return [scene.title.en for scene in app.store.lecture.scenes]


@contextmanager
def render_scene(scene, size):
    """Yield an offscreen renderer that has finished rendering `scene` at `size`."""
    renderer = OffscreenRenderer()
    try:
        renderer.load_scene(scene, size)
        renderer.wait_until_idle()
        yield renderer
    finally:
        renderer.dispose()
