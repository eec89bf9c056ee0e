"""The Identities workspace."""
