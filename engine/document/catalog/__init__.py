"""The identities, derivations and data sets that ship with Nablab."""
