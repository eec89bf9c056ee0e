"""Direct least-squares solvers. `engine.fitting.solve` selects one."""
