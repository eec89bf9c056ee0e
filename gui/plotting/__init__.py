"""The plotting stack: every 2-D and 3-D plot is a custom item in the pyqtgraph `ViewBox` of a `Canvas`.

A screen position is a complex number x + iy in logical pixels, with y downward.
"""
