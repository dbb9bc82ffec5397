"""The libraries written on the ops. Each module here is public as `minigraph.NAME`."""
