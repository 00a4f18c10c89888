"""Starts Python programs as forks of a process that has already imported bigdebug.

Imports take most of a small command's time. A fork is otherwise like a new interpreter: it has its
own arguments, environment, directory and streams, confines itself, and exits as Python does.

The server runs the text of this file with `-c`, so that it is no module of the job's.
"""

import contextlib
import fcntl
import gc
import importlib
import io
import os
import pickle
import pkgutil
import select
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType, SimpleNamespace

from bigdebug.runner.effects import landlock
from bigdebug.runner.effects.guard import unguarded
from bigdebug.runner.process import spawning

# The modules that need these are left to the programs that use them.
NOT_PRELOADED = "flask numba pandas py4j pyarrow pyspark pytest werkzeug".split()
READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ")
SET_BY_THE_FORK = ("PYTHONHASHSEED", "PYTHONIOENCODING")
NUMBER = struct.Struct("i")

server = None


class Forked(subprocess.Popen):
    """Takes the words that follow `python`: a script or `-c CODE`, and then its arguments."""

    def _execute_child(self, words, _path, _hook, _close, kept, cwd, env, *options):
        pipes, own_session = options[3:9], options[14]
        streams = pipes[0], pipes[3], pipes[5]
        given = {n: n if fd == -1 else fd for n, fd in enumerate(streams)} | {n: n for n in kept}
        request = words[1:], os.path.abspath(cwd or "."), dict(env), list(given), own_session
        self._monitor = server.connect()
        socket.send_fds(self._monitor, [b"?"], list(given.values()))
        self._monitor.sendall(pickle.dumps(request))
        self._close_pipe_fds(*pipes)
        self.pid = self._receive()

    def poll(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            watch = select.poll()
            watch.register(self._monitor, select.POLLIN)
            if not watch.poll(None if timeout is None else 1000 * max(timeout, 0)):
                raise subprocess.TimeoutExpired(self.args, timeout)
            self.returncode = self._receive(socket.MSG_PEEK)  # other threads may be waiting too
        return self.returncode

    def __del__(self):
        self._monitor.close()

    def _receive(self, flags=0):
        return NUMBER.unpack(self._monitor.recv(NUMBER.size, flags))[0]


class Server:
    """The address of a server, which starts when it is first needed."""

    def __init__(self, listener):
        self.address, self.environment = listener.getsockname(), dict(os.environ)
        self.listener, self.process = listener, None

    def suits(self, environment):
        """Whether a new interpreter in that environment would start as the server's did."""
        is_seeded = environment.get("PYTHONHASHSEED", "0") == "0"
        return is_seeded and _settings(environment) == _settings(self.environment)

    def connect(self):
        if (descriptor := self.listener.fileno()) != -1:
            with self.listener:
                self.process = subprocess.Popen(
                    [sys.executable, "-P", "-c", Path(__file__).read_text(), str(descriptor)],
                    cwd=os.path.dirname(self.address),
                    env=self.environment | spawning.HASH_SEED,
                    stdin=subprocess.PIPE,
                    pass_fds=[descriptor],
                    start_new_session=True,
                )
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(None)
        connection.connect(self.address)
        return connection


def popen(words, *, env, fresh=False, **options):
    """A fork, unless that would differ from a new interpreter or escape this one's confinement."""
    can_fork = server and server.suits(env) and not (fresh or landlock.is_applied)
    with unguarded():  # the guard would take this function for the job's
        return (Forked if can_fork else subprocess.Popen)(words, env=env, **options)


@contextlib.contextmanager
def running():
    """Within this, the interpreters that bigdebug starts are forks too, but for our own zygote."""
    global server

    def start(words, **options):
        # A small zygote forks sooner, and this one forks the workers of every test.
        return popen(words, fresh="zygote" in words[words.index("-c") + 1], **options)

    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(os.path.join(folder, "socket"))
        listener.listen()
        server = Server(listener)
        _spawn_by(start)
        try:
            yield
        finally:
            spawning.subprocess = subprocess
            if server.process:
                with server.process:
                    server.process.kill()
            server = None


def _spawn_by(start):
    spawning.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": start})


def _settings(environment):
    chosen = (name for name in environment if name.startswith(READ_AT_START))
    return {name: environment[name] for name in chosen if name not in SET_BY_THE_FORK}


def _preload(package):
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        if not module.name.endswith("__main__"):
            with contextlib.suppress(ModuleNotFoundError):
                imported = importlib.import_module(module.name)
                if module.ispkg:
                    _preload(imported)


def _serve(listener):
    """Returns only in a fork, with its request. The server ends when its input is closed."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while listener in select.select([listener, 0], [], [])[0]:
        with listener.accept()[0] as client:
            if not os.fork():
                listener.close()
                return _start(client)
    os._exit(0)


def _start(client):
    """Forks again. The parent, a monitor, sends the child's id and later its exit status."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    descriptors = socket.recv_fds(client, 1, 16)[1]
    with client.makefile("rb") as requests:
        request = pickle.load(requests)
    if not (pid := os.fork()):
        return *request, descriptors
    try:
        for descriptor in descriptors:
            os.close(descriptor)
        with contextlib.suppress(OSError):
            client.sendall(NUMBER.pack(pid))
        client.sendall(NUMBER.pack(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])))
    finally:
        os._exit(0)


def _become(words, directory, environment, numbers, own_session, descriptors):
    """Sets the process up as `python WORDS` would be, and returns its code and globals."""
    above = [fcntl.fcntl(each, fcntl.F_DUPFD, max(numbers) + 1) for each in descriptors]
    for descriptor in descriptors:
        os.close(descriptor)
    for descriptor, number in zip(above, numbers, strict=True):
        os.dup2(descriptor, number)
        os.close(descriptor)
    if own_session:
        os.setsid()
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment | spawning.HASH_SEED)
    tempfile.tempdir = None
    signal.signal(signal.SIGINT, signal.default_int_handler)
    _open_streams("-u" in words[:2] or bool(environment.get("PYTHONUNBUFFERED")))

    sys.orig_argv = [sys.executable, *words]
    main = sys.modules["__main__"] = ModuleType("__main__")
    if words[0].startswith("-"):
        at = words.index("-c")
        sys.argv = ["-c", *words[at + 2 :]]
        return words[at + 1], vars(main)
    sys.argv, main.__file__ = words, words[0]
    sys.path.insert(0, os.path.dirname(words[0]))
    return compile(Path(words[0]).read_text(), words[0], "exec"), vars(main)


def _open_streams(unbuffered):
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        old, mode = getattr(sys, name), "wb" if number else "rb"
        raw = os.fdopen(number, mode, 0 if unbuffered and number else -1, closefd=False)
        encoding = os.environ.get("PYTHONIOENCODING") or old.encoding
        new = io.TextIOWrapper(raw, encoding, old.errors, "\n", number == 2, unbuffered)
        vars(sys).update({name: new, f"__{name}__": new})


if __name__ == "__main__":
    gc.disable()
    for name in NOT_PRELOADED:
        sys.modules[name] = None
    _preload(sys.modules["bigdebug"])
    for name in NOT_PRELOADED:
        del sys.modules[name]
    gc.freeze()
    gc.enable()
    server = Server(socket.socket(fileno=int(sys.argv[1])))
    _spawn_by(popen)
    exec(*_become(*_serve(server.listener)))
