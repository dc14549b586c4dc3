"""The blind relay: it holds sealed slots in RAM, passes them on, and serves the app."""
