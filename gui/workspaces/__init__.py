"""One package for each tab. `registry` maps their ids to their pages."""
