"""The base classes of views and panels, and the panels that several workspaces use."""
