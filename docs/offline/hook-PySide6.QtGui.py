"""PyInstaller's own hook, without the plug-ins that would bring GTK, a VNC server and drivers for embedded screens."""

import re

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

hiddenimports, _all_binaries, datas = add_qt6_dependencies(__file__)
binaries = [
    (source, destination)
    for source, destination in _all_binaries
    if not re.search("qgtk3|qvnc|eglfs|linuxfb|minimal|vkkhr|evdev|tuio|qtiff|qwebp", source.rpartition("plugins")[2])
]
