"""Presenter mode and the speaker's console."""
