"""Values at the limits of the floating-point range."""

from engine.document.claim import Claim
from engine.document.matrices import InputMatrix
from gui.workspaces.identities.finite_difference import FiniteDifferencePanel


def test_subnormal_curve_is_drawn_flat(app):
    matrices = (InputMatrix("A", (("-7",),)), InputMatrix("B", (("6e-310",),)))
    app.store.edit(claim=Claim("grad(tr(A B), A) = B'"), matrices=matrices)
    app.wait_until_idle()
    low, high = app.find_widget(FiniteDifferencePanel).canvas.view_box.viewRange()[1]
    assert low < -0.5 < 0.5 < high
