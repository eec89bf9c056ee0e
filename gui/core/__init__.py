"""The store, background jobs, theme, preferences and the `AppContext` protocol."""
