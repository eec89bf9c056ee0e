"""Values of expressions in exact, interval and floating-point arithmetic. Start at `adaptive`."""
