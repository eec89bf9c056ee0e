"""Closed-form gradients with their derivation steps. The entry point is `derive_gradient`."""
