"""Serves the page to this machine alone. Whoever can use the page can run code, as its owner."""

import contextlib
import hmac
import os
import re
import secrets
import socket
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import shift_path_info

from werkzeug import Response
from werkzeug.serving import WSGIRequestHandler, make_server

from ..analyzer.errors import Refusal
from .routes import application
from .session import Session

LOOPBACK = "127.0.0.1"
_POLL = 0.1  # seconds between looks at whether to stop
_GRACE = 0.5  # seconds for the answers that are under way by then
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, as `ssh -L` may change it

_answering: set[threading.Thread] = set()


def listen(port: int = 0) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise Refusal(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Name another, or leave --port out for a free one."
        ) from None


@contextlib.contextmanager
def serving(session: Session, listener: socket.socket) -> Iterator[str]:
    """Gives the page's address. The token is in its path: a cookie would go to every port."""
    token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
    gate = _Gate(application(session), token)
    with listener:
        server = make_server(
            LOOPBACK, port, gate, threaded=True, request_handler=_Handler, fd=listener.fileno()
        )
    threading.Thread(target=server.serve_forever, args=(_POLL,), daemon=True).start()
    try:
        yield f"http://{LOOPBACK}:{port}/{token}/"
    finally:
        server.shutdown()
        deadline = time.monotonic() + _GRACE
        for thread in list(_answering):  # the process may end next, and cut an answer short
            thread.join(max(deadline - time.monotonic(), 0))


class _Gate:
    def __init__(self, inner: WSGIApplication, token: str) -> None:
        self._inner, self._token = inner, token

    def __call__(self, environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        objection = self._objection(environ)
        answer = Response(f"{objection}\n", 403) if objection else self._inner
        return answer(environ, respond)

    def _objection(self, environ: WSGIEnvironment) -> str | None:
        host, origin = environ.get("HTTP_HOST", ""), environ.get("HTTP_ORIGIN")
        if not _OWN_HOST.fullmatch(host):  # another site's name that resolves to this machine
            return "This page answers only to 127.0.0.1 and localhost."
        if origin != f"http://{host}" and (
            origin or environ["REQUEST_METHOD"] not in ("GET", "HEAD")
        ):
            return "This page takes requests only from itself."
        if not hmac.compare_digest((shift_path_info(environ) or "").encode(), self._token.encode()):
            return (
                "The token is missing or out of date. Open the whole address that bigdebug printed."
            )
        return None


class _Handler(WSGIRequestHandler):
    def handle(self) -> None:
        _answering.add(thread := threading.current_thread())
        try:
            super().handle()
        finally:
            _answering.discard(thread)

    def log(self, *_: Any) -> None:
        """Logs nothing: standard error is the job's, and every request holds the token."""
