"""Faults for tasks to inject. Workers import this, so it stays light."""

import os
import time


def first_time(marker):
    """True for one caller in all processes, whose id `culprit` then gives."""
    if os.path.islink(marker):  # a backup attempt may not even try to write
        return False
    try:
        os.symlink(str(os.getpid()), marker)
    except FileExistsError:
        return False
    return True


def culprit(marker):
    until(lambda: os.path.islink(marker))
    return int(os.readlink(marker))


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def is_gone(pid):
    import psutil

    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def accumulate(key, amount):
    from bigdebug.runner.stages.running import running

    updates = running.get().updates
    updates[key] = updates.get(key, 0) + amount
