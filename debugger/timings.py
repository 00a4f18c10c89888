"""The records that timed steps took longest over, kept with the run."""

from collections import defaultdict
from typing import TYPE_CHECKING

from ..analyzer.errors import Refusal
from ..runner.store.folder import RunFolder

if TYPE_CHECKING:
    from ..runner.stages.live.channel import ControlChannel
    from ..runner.stages.live.watching import Slow

_NAME = "timings"


def keep_timings(folder: RunFolder, channel: "ControlChannel") -> None:
    from ..runner.stages.live.watching import TIMES

    filed: dict[int, list[Slow]] = defaultdict(list)
    for name in channel.names(TIMES):
        filed[folder.record.steps[int(name.split("-")[0])].call.id] += channel.read(TIMES, name)
    folder.save_private(_NAME, {call: longest(timed) for call, timed in filed.items()})


def timings(folder: RunFolder) -> dict[int, list["Slow"]]:
    """Returns each call's slowest records, or nothing if no step was timed or the cache is gone."""
    try:
        return dict(folder.load_private(_NAME))
    except Refusal:
        return {}


def longest(timed: list["Slow"]) -> list["Slow"]:
    """Returns the slowest records. One that several actions computed appears once."""
    from ..runner.stages.live.watching import SLOWEST

    each_once = {(slow.node, slow.position): slow for slow in sorted(timed)}
    return sorted(each_once.values(), reverse=True)[:SLOWEST]
