"""Displays a stage in the window, offscreen and for print."""
