"""What every host of DataFrames does once its script has ended."""

from ..analyzer.sources import only_used, settings
from .dataframe.run_recorder import RunRecorder
from .driver import JobCrashed
from .script import Ending, Surroundings
from .store.folder import RunFolder


def end_recording(
    frames: RunRecorder, ending: Ending, surroundings: Surroundings, folder: RunFolder
) -> None:
    if ending.error and (crash := frames.crash_of(ending.error)):
        ending.error = JobCrashed(crash)
    record, skips = frames.job.driver.record, frames.job.driver.settings.on_crash != "stop"
    operators = (record.steps[crash.step].operator for crash in record.crashes)
    if ending.status and skips and "Relation" in operators:
        frames.job.note(
            "The job stopped: a row that crashes a DataFrame cannot be skipped or corrected."
        )
    frames.ended_with(ending.error)
    _keep_sources(frames, surroundings, ending.configs)
    recording = frames.recording
    for source in recording.hand_offs.keys() & recording.steps.keys():
        last = recording.steps[recording.hand_offs[source].terms[-1]]
        for step in record.steps[recording.steps[source] :][:1]:  # for reports to draw
            step.parents = [last]
    if frames.recording.steps:
        folder.save_private("frames", frames.recording)


def _keep_sources(frames: RunRecorder, surroundings: Surroundings, configs: dict[str, str]) -> None:
    """Adds the code of the earlier jobs, and the settings that the job or they compute with."""
    sources = surroundings.sources
    earlier = frames.splicer.adopter.sources if frames.splicer else {}
    surroundings.path += frames.splicer.adopter.path if frames.splicer else []
    sources |= {path: text for path, text in earlier.items() if path not in sources}
    for path, text in configs.items():
        theirs = {each.value for each in settings(earlier.get(path, ""))}
        used = {e.value for e in settings(text) if e.value in frames.constants} | theirs
        if (kept := only_used(text, used)).strip():
            sources[path] = kept
