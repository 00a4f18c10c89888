"""Runs a script on an engine and stores the run."""

import contextlib
import functools
import os
import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..reports.text import counted
from ..runner.driver import Driver, JobCrashed
from ..runner.effects.guard import Blocked, Guard
from ..runner.effects.guarding import guarded
from ..runner.engine import Listener
from ..runner.engines.frames_only import FRAMES_ONLY
from ..runner.masters import is_submitted, is_this_machine
from ..runner.reuse.catalogue import earlier_runs
from ..runner.reuse.reuser import Reuser
from ..runner.script import Ending, Script, print_error
from ..runner.stages.live.channel import ControlChannel
from ..runner.stages.stage import TaskSettings
from ..runner.stand_ins import announced
from ..runner.store.record import RunRecord
from ..runner.store.store import RunFolder, Store
from . import progress
from .diagnosis.actions import NoAction
from .engines import choose
from .options import Options
from .progress import ProgressBar
from .safety import StoppedAtEffect, describe, policy_of, why_stopped
from .timings import keep_timings

if TYPE_CHECKING:
    from .controller import Controller


def launch(
    script: str | os.PathLike[str],
    arguments: Sequence[str] = (),
    options: Options | None = None,
    source: str | None = None,
    *,
    store: Store | None = None,
    controller: "Controller | None" = None,
) -> RunFolder:
    """Runs the script, or `source` under its name. A run that fails is stored too.

    Nothing is stored after a Refusal or Ctrl-C.
    """
    options = options or Options()
    job = Script(os.fspath(script), arguments, source, options.module, options.py_files)
    if options.on_crash == "ask" and not controller:
        from .controller import Controller

        controller = Controller({}, [], prompts=True)
    store = store or Store(options.store, options.store_limit)
    folder = store.begin()
    try:
        record = RunRecord(folder.id, job.path, list(arguments), os.getcwd(), time.time())
        record.lineage, record.sources = options.lineage, job.surroundings.sources
        record.module, record.root = job.module, job.root
        record.py_files = list(job.surroundings.py_files)
        # Watchpoints and timers must see every task run.
        watched = controller and (controller.watches or controller.timed)
        reuses = options.reuse and not job.surroundings.packages  # whose edits it would not see
        earlier = earlier_runs(store) if reuses and not watched else []
        with Reuser(folder, record, earlier, reuses) as reuser:
            driver, ending = _run(job, options, store, folder, record, reuser, controller)
            if driver.reuser:
                reuser.finish(driver.stages)
        if record.stopped_at and not record.actions:
            raise StoppedAtEffect(why_stopped(record.stopped_at), record.stopped_at)
        if not record.actions and not record.status:
            raise NoAction(
                f"{script} ran no Spark action, so there is nothing to debug. "
                "End the job with one, such as collect(), count() or saveAsTextFile()."
            )
        folder.save_private("plan", (driver.plan, driver.stages))
        folder.save_private("surroundings", job.surroundings)
        if driver.outputs and options.lineage:
            folder.save_private("outputs", driver.outputs)
        store.commit(folder, record)
        if record.status and not record.crashes:
            from .ending import keep_ending

            keep_ending(folder, ending)
        if (channel := driver.settings.channel) and controller and controller.timed:
            keep_timings(folder, channel)
        if channel and (channel.answered or record.crashes):
            from .skipped import account

            account(folder, channel)
        return folder
    except BaseException:
        with contextlib.suppress(OSError):  # the next run clears away what is left
            store.remove(folder)
        raise


def _run(
    job: Script,
    options: Options,
    store: Store,
    folder: RunFolder,
    record: RunRecord,
    reuser: Reuser,
    controller: "Controller | None",
) -> tuple[Driver, Ending]:
    lineage = folder.lineage if options.lineage else None
    asks, far = options.on_crash == "ask", options.master and not is_this_machine(options.master)
    location = (
        (folder.place / "channel").path if far or is_submitted() else folder.private / "channel"
    )
    channel = ControlChannel(str(location), answered=asks, watched=controller is not None)
    settings = TaskSettings(lineage, options.on_crash, options.memory, channel=channel)
    with contextlib.ExitStack() as stack:
        policy = options.sandboxed and policy_of(folder, options.master, is_replay=False)
        guard = stack.enter_context(guarded(policy)) if policy else None
        # The engine comes first, so that its own imports never see the script's folder.
        host = choose(job, options, folder, store, record.notes)
        engine = stack.enter_context(contextlib.closing(host.engine))
        record.engine = engine.name
        listeners: list[Listener] = [controller] if controller else []
        if sys.stderr.isatty() and not controller:
            listeners = [stack.enter_context(contextlib.closing(ProgressBar()))]
        # What follows an answer is not what the code alone would give, so none of it is reused.
        driver = Driver(engine, settings, record, listeners, None if asks else reuser)
        progress.now(functools.partial(_activity, record))
        if controller:
            stack.enter_context(controller.controlling(driver))
        with (
            job.surroundings.entered(),
            host.serve(driver),
            _redirecting(guard, driver),
            _reading_stand_ins(record),
        ):
            ending = job.run()
            record.notes += dict.fromkeys(job.notebook.notes if job.notebook else ())
            if guard:
                _settle(guard, ending, record)
            host.ended(ending)
            record.status, record.seconds = ending.status, ending.seconds
            if ending.error and not isinstance(ending.error, JobCrashed):
                print_error(ending.error)
    return driver, ending


def _activity(record: RunRecord) -> str:
    for action in (each for each in record.actions[-1:] if not each.finished):
        call, stages = action.call, record.stages_upto(action.stage)
        done = sum(len(each.seconds) for each in stages)
        total = sum(record.steps[each.root].partitions for each in stages)
        tasks = f", {done:,} of {total:,} tasks done" * (total > 1)
        return f"{call.method} at {os.path.basename(call.file)}:{call.line}{tasks}"
    return f"the script, after {counted(len(record.actions), 'action')}"


def _redirecting(guard: Guard | None, driver: Driver) -> contextlib.AbstractContextManager[None]:
    if guard:
        driver.before_action = guard.before_action
    if guard and driver.engine.name == "spark" and driver.engine is not FRAMES_ONLY:
        from ..runner.effects.spark import redirecting

        return redirecting()
    return contextlib.nullcontext()


def _reading_stand_ins(record: RunRecord) -> contextlib.AbstractContextManager[object]:
    if record.engine == "spark" and announced():
        from ..runner.inline_readers import StandInReaders

        return StandInReaders(record.directory)
    return contextlib.nullcontext()


def _settle(guard: Guard, ending: Ending, record: RunRecord) -> None:
    """Records what the guard saw. A script that it stopped has not failed."""
    record.notes += dict.fromkeys(guard.notes)
    record.unchecked += dict.fromkeys(guard.doubts)
    error = ending.error
    with contextlib.suppress(Blocked):
        guard.check()  # a fork of the script may have been stopped
    passed_on = guard.blocked_by(error) if error else None
    if not (blocked := guard.blocked or passed_on):
        return
    if not blocked.file and error:  # as for `pipe`, where no code of the user's runs in the task
        blocked = blocked.at(error)
    record.stopped_at = describe(blocked)
    ending.status, ending.error = 0, None
    while record.actions and not record.actions[-1].finished:
        record.actions.pop()
