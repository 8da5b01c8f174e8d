import time


def wait_until(condition):
    """Its value once that is true. The patience only keeps a failing test from hanging."""
    give_up_at = time.monotonic() + 100
    while not (value := condition()):
        assert time.monotonic() < give_up_at
        time.sleep(0.02)
    return value
