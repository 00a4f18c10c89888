"""Imports what tasks need once, forks workers on request, and clears up after a dead driver."""

import gc
import importlib
import os
import pickle
import select
import shutil
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import multiprocess

from .spawning import WATCH, kill_group

GRACE = 0.25  # seconds for a dead driver's workers to unwind


class Zygote:
    def __init__(self, driver: socket.socket, work: Callable[[object, int, int], object]) -> None:
        self.driver, self.work = driver, work
        self.parent = os.getppid()
        self.workers: dict[int, Any] = {}
        self.scratch: set[str] = set()

    def serve(self) -> None:
        # A fork of the driver can keep the socket open after the driver itself has gone.
        while os.getppid() == self.parent:
            if select.select([self.driver], [], [], WATCH)[0]:
                _, descriptors, _, _ = socket.recv_fds(self.driver, 1, 2)
                with self.driver.makefile("rb") as requests:
                    verb, arguments = pickle.load(requests)
                answer = getattr(self, verb)(*arguments, *descriptors)
                self.driver.sendall(pickle.dumps(answer))

    def fork(self, setup: object, scratch: str, connection: int, errors: int) -> int:
        def begin() -> None:
            os.setpgid(0, 0)
            self.driver.close()
            self.work(setup, connection, errors)

        process = multiprocess.get_context("fork").Process(target=begin)
        process.start()
        os.close(connection)
        os.close(errors)
        self.workers[process.pid] = process
        self.scratch.add(scratch)
        return int(process.pid)

    def end(self, pids: list[int], grace: float) -> list[int | None]:
        processes = [self.workers.pop(pid) for pid in pids]
        for process in processes:
            if grace:
                process.terminate()
        deadline = time.monotonic() + grace
        for process in processes:
            process.join(max(deadline - time.monotonic(), 0))
            process.kill()
            kill_group(process.pid)
            process.join()
        return [process.exitcode for process in processes]

    def clear_up(self) -> None:
        self.end(list(self.workers), GRACE)
        for folder in self.scratch:
            shutil.rmtree(folder, ignore_errors=True)


def main(descriptor: int, module: str) -> None:
    gc.disable()  # imports make little garbage
    worker = importlib.import_module(module)
    worker.prepare()
    zygote = Zygote(socket.socket(fileno=descriptor), worker.main)
    gc.freeze()  # collections skip all of that, and so leave its pages shared
    gc.enable()
    try:
        with suppress(EOFError, ConnectionError):
            zygote.serve()
    finally:
        zygote.clear_up()
    os._exit(0)
