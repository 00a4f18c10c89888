"""The page's requests. Each POST answers with the parts of the page that it changed."""

from collections.abc import Callable
from typing import Any

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from ..analyzer.errors import Refusal, our_error
from ..analyzer.findings import Report
from ..debugger.api.trace import Trace
from ..debugger.api.watchpoint import Watchpoint
from ..debugger.asking import Crash
from . import parts
from .session import Session, Subject
from .trail import Trail, view

LARGEST_REQUEST = 4 << 20  # bytes; a corrected record is at most 1 MiB
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
Reply = dict[str, str]


def application(session: Session) -> Flask:
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=LARGEST_REQUEST, MAX_FORM_MEMORY_SIZE=LARGEST_REQUEST)

    def subject() -> Subject:
        return session.subject(request.args.get("run"))

    @app.get("/")
    def page() -> str:
        return parts.page(subject())

    @app.get("/report")
    def report() -> str:
        found = subject().ended.report(request.args.get("number", type=int) or None)
        return found.render("html", redact="redact" in request.args)

    @app.post("/job")
    def job() -> Reply:
        return {"html": parts.job(subject())}

    @app.post("/runs")
    def runs() -> Reply:
        return {"html": parts.runs(subject(), session)}

    @app.post("/records")
    def records() -> Reply:
        return {"html": _records(subject())}

    @app.post("/crashes/<id>")
    def answer(id: str) -> Reply:
        # One that is gone was covered by the answer to another.
        for crash in [each for each in subject().running.crashes if each.id == id]:
            _answer(crash, request.form["answer"], request.form.get("text", ""))
        return job()

    @app.post("/guards")
    def watch() -> Reply:
        live = subject()
        live.running.watch(live.step(request.form.get("step", type=int)), request.form["text"])
        return job()

    @app.post("/guards/<int:id>")
    def change(id: int) -> Reply:
        for watchpoint in [each for each in subject().running.watchpoints if each.id == id]:
            _change(watchpoint)
        return job()

    @app.post("/findings")
    def findings() -> Reply:
        ended = subject()
        return {"html": parts.findings(ended.ended, _findings(ended))}

    @app.post("/answers/<int:number>/<int:finding>")
    def choose(number: int, finding: int) -> Reply:
        run, chosen = subject().ended, request.form.get("answer", -1, type=int)
        return {"html": parts.findings(run, run.answer(chosen, finding, number))}

    @app.post("/derivation")
    def derivation() -> Reply:
        ended, trail = subject(), Trail.parse(request.form["trail"])
        found = _chosen(ended).derive(column := request.form["column"])
        return {"html": parts.derivation(ended.ended, trail, column, found)}

    @app.post("/counts")
    def counts() -> Reply:
        subject().ended.counts()
        return job()

    @app.post("/cancel")
    def cancel() -> Response:
        return _closing(subject().running.cancel)

    @app.post("/close")
    def close() -> Response:
        return _closing(session.closing.set)

    app.register_error_handler(Exception, _failed)
    app.after_request(_with_headers)
    return app


def _records(subject: Subject) -> str:
    trail = Trail.parse(request.form.get("trail", ""))
    if "move" in request.form:
        trail = trail.then(request.form["move"], request.form["text"])
    if trail.moves:
        return parts.records(subject, view(subject, trail))
    if not subject.run:
        return parts.records(subject, None)
    try:
        start = "crashed" if subject.run.status and subject.run.crashed() else "all"
        return parts.records(subject, view(subject, trail.then(start)))
    except Refusal as refusal:  # the rest of the page is still of use
        return parts.records(subject, None, str(refusal))


def _answer(crash: Crash, answer: str, text: str) -> None:
    match answer:
        case "skip":
            crash.skip()
        case "skip-all":
            crash.skip_all()
        case "correct" | "correct-copies":
            crash.correct_as_typed(text, copies=answer != "correct")
        case "fix":
            crash.fix(text)
        case "stop":
            crash.stop()
        case _:
            raise Refusal("A crash is skipped, corrected or fixed, or it stops the job.")


def _change(watchpoint: Watchpoint) -> None:
    if "unwatch" in request.form:
        watchpoint.remove()
    else:
        watchpoint.guard = request.form["text"]


def _chosen(subject: Subject) -> Trace:
    if not (chosen := view(subject, Trail.parse(request.form["trail"])).trace):
        raise Refusal("Choose an output first.")
    return chosen


def _findings(subject: Subject) -> Report:
    if "trail" in request.form:
        column, right = request.form.get("column"), request.form.get("text", "").strip()
        return _chosen(subject).debug(column=column or None, should_be=right or None)
    if "oracle" not in request.form:
        return subject.ended.report(request.form.get("number", type=int))
    oracle, text = request.form["oracle"], request.form["text"].strip()
    if oracle not in ("test", "wrong", "missing"):
        raise Refusal("An oracle is a test, or says what is wrong or missing.")
    given: dict[str, Any] = {oracle: text} if text else {}
    if (index := request.form.get("at", type=int)) is not None:
        given["at"] = subject.action(index)
    return subject.ended.debug(**given)


def _closing(end: Callable[[], None]) -> Response:
    """Answers first and then calls `end`, since that may stop the server at once."""
    response = Response('{"closed": true}', mimetype="application/json")
    response.call_on_close(end)
    return response


def _failed(error: Exception) -> Any:
    if isinstance(error, HTTPException):
        return error
    said = str(error) if isinstance(error, Refusal) else our_error(error, "the request")
    if request.method == "POST":  # an ordinary answer, which the page shows beside the form
        return {"refusal": said}
    return Response(f"{said}\n".encode(errors="backslashreplace"), 409, mimetype="text/plain")


def _with_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    return response
