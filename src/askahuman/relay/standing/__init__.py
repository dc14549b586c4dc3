"""The relay as a service of its own: options, listeners, metrics and its log."""
