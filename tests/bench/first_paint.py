"""A script that opens Nablab or a bare pyqtgraph window, and exits after the first paint."""

import os
import sys

lazy from PySide6.QtCore import QTimer
lazy from PySide6.QtWidgets import QApplication


def exit_after_paint():
    while not any(window.isExposed() for window in QApplication.topLevelWindows()):
        QApplication.processEvents()
    for _ in range(3):
        QApplication.processEvents()
    if "--idle" in sys.argv:
        QTimer.singleShot(3000, lambda: QApplication.exit(0))
        QApplication.exec()
    with open("/proc/self/status") as status:
        print(next(line.split()[1] for line in status if line.startswith("VmRSS")), flush=True)
    os._exit(0)


if sys.argv[1] == "nablab":
    sys.path.insert(0, os.getcwd())
    import main
    from gui.app import launch

    # The last call before the event loop.
    launch.tune_interpreter = lambda original=launch.tune_interpreter: (original(), exit_after_paint())
    main.main([])
else:
    import pyqtgraph as pg

    application = pg.Qt.QtWidgets.QApplication([])
    plot = pg.PlotWidget()
    plot.plot([0, 1, 2], [1, 3, 2])
    plot.resize(plot.screen().availableGeometry().size() * 0.85)
    plot.show()
    exit_after_paint()
