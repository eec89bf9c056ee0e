"""One module for each command. Its function is also public API, and returns a `Result`."""
