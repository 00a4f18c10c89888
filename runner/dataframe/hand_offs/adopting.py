"""Copies the calls of earlier runs into a recording, so that one replay covers them all."""

import dataclasses
import os
from collections.abc import Mapping

from ....analyzer.errors import Refusal
from ....analyzer.sources import is_config, united
from ....analyzer.steps import Split
from ...script import Surroundings
from ...sources import exists, read_source
from ...store.folder import RunFolder
from ...store.record import EarlierRun, RunRecord
from ..freezing import Renumbering
from ..terms import Conditions, HandOff, Origin, Recording, Term

MOST_RUNS = 30  # behind one run, each of which every replay may have to compute again


class Adopter:
    def __init__(self, recording: Recording, record: RunRecord) -> None:
        self._recording, self._record = recording, record
        self._adopted: dict[str, tuple[Recording, dict[int, int]]] = {}
        self.sources: dict[str, str] = {}
        self.path: list[str] = []  # from which their modules are imported

    def written_by(self, folder: RunFolder, stage: int) -> tuple[int, Conditions]:
        """Returns the frame that an action of that run wrote, as a term of this one, or refuses."""
        if folder.id not in self._adopted:
            self._adopted[folder.id] = self._adopt(folder)
        theirs, numbers = self._adopted[folder.id]
        term = theirs.term_of(folder.record.stages[stage].root)
        made_of = theirs.upto(term, through=True)
        origins = (theirs.origins[each.id] for each in made_of if each.id in theirs.origins)
        if any(each.rdd is not None for each in origins) or not all(e.arguments for e in made_of):
            raise Refusal("it made the rows of an RDD, or of something that cannot be made again")
        return numbers[term], _renumbered(theirs.actions[stage], numbers)

    def _adopt(self, folder: RunFolder) -> tuple[Recording, dict[int, int]]:
        record = folder.record
        for path, text in record.sources.items():
            if not is_config(path) and (not exists(path) or read_source(path) != text):
                name = os.path.relpath(path, self._record.directory)
                raise Refusal(f"{name} has changed since")
        earlier = {each.id: each for each in (*self._record.earlier, *record.earlier)}
        if len(earlier) >= MOST_RUNS:
            raise Refusal(f"over {MOST_RUNS} runs lie behind this one")
        try:
            theirs: Recording = folder.load_private("frames")
            around: Surroundings = folder.load_private("surroundings")
        except Refusal:
            raise Refusal("its cache is gone, or cannot be loaded") from None
        folder.learn_secrets()
        earlier[record.id] = EarlierRun.of(record)
        self._record.earlier = sorted(earlier.values(), key=lambda each: each.started)
        for path, text in record.sources.items():  # each run keeps only the settings that it used
            self.sources[path] = (
                united(text, self.sources.get(path, "")) if is_config(path) else text
            )
        self.path += [around.folder, *around.path]
        return theirs, self._copy(theirs, record.id)

    def _copy(self, theirs: Recording, run: str) -> dict[int, int]:
        """A call that has come here by way of another run is not copied again."""
        own = self._recording
        known, numbers = {key: term for term, key in own.adopted.items()}, dict[int, int]()
        fresh: list[Term] = []
        for term in theirs.terms:
            if (key := theirs.adopted.get(term.id, (run, term.id))) not in known:
                known[key] = len(own.terms) + len(fresh)
                own.adopted[known[key]] = key
                fresh.append(term)
            numbers[term.id] = known[key]
        renumbered = Renumbering(numbers)
        for term in fresh:
            new = numbers[term.id]
            own.terms.append(
                dataclasses.replace(
                    term,
                    id=new,
                    uses=tuple(numbers[each] for each in term.uses),
                    needs=tuple(numbers[each] for each in term.needs),
                    arguments=renumbered(term.arguments),
                    names=renumbered(term.names),
                )
            )
            if origin := theirs.origins.get(term.id):
                own.origins[new] = self._named_from_here(origin)
            if hand_off := theirs.hand_offs.get(term.id):
                own.hand_offs[new] = _renumbered_hand_off(hand_off, numbers)
            if why := theirs.trail_ends.get(term.id):
                own.trail_ends[new] = why
        own.asking_for_files |= {numbers[each] for each in theirs.asking_for_files}
        return numbers

    def _named_from_here(self, origin: Origin) -> Origin:
        def named(file: Split) -> Split:
            inside = file.url.removeprefix(os.path.join(self._record.directory, ""))
            return dataclasses.replace(file, name=inside)

        return dataclasses.replace(origin, files={k: named(e) for k, e in origin.files.items()})


def _renumbered(conditions: Conditions, numbers: Mapping[int, int]) -> Conditions:
    return conditions._replace(parsed=tuple((numbers[t], e) for t, e in conditions.parsed))


def _renumbered_hand_off(hand_off: HandOff, numbers: Mapping[int, int]) -> HandOff:
    return dataclasses.replace(
        hand_off,
        terms=tuple(numbers[each] for each in hand_off.terms),
        written={numbers[t]: _renumbered(each, numbers) for t, each in hand_off.written.items()},
    )
