"""Launch, the main window and its menus."""
