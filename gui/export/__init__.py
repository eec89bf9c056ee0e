"""Export: the `export` command, and the menu that runs it. This module itself must not import Qt."""
