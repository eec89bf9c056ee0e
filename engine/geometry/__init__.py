"""The geometry of the plots: contours, the projection, axis ranges and curve handles."""
