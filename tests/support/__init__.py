"""What the tests share: a scripted phone, an in-memory world, real processes, a browser and a push service."""

import time


def eventually(condition, seconds=60):
    """Waits for a true value, and returns it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value
