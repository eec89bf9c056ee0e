"""The Derivation workspace."""
