"""Records the DataFrame calls of an open session. A term lives as long as what it made."""

import contextlib
import dataclasses
import threading
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NamedTuple, cast

from pyspark.sql import DataFrame

from ...analyzer.deliveries import Delivery
from ...analyzer.errors import our_error
from ..dataframe.classes import copied
from ..dataframe.errors import SparkError
from ..dataframe.freezing import SESSION, Renumbering, thaw
from ..dataframe.recorder import TAG, Arguments, CallRecorder
from ..dataframe.terms import UNRECORDED, Recording, Term
from ..store.record import ActionKind
from ..surface.calls import user_frame
from .crashes import note_crash
from .texts import Text, text_of, texts_behind

DROPPED = 1 << 40  # in place of the term of a variable that the user has since dropped
_OF_AN_RDD = "toDF"  # of a source


@dataclass(eq=False)
class _Held:
    """A term, with all that a replay of it needs. Only what it made refers to it."""

    term: Term
    earlier: list["_Held"]
    text: Text | None
    kept: Any = None  # a copy of a source, or of something that cannot be made again

    def __reduce__(self) -> tuple[Any, ...]:
        return int, ()  # a udf or a Connect frame can be pickled, and this is not to go along


class _Terms:
    """Stands for a recording's list of terms, and forgets those that nothing holds."""

    def __init__(self) -> None:
        self.held, self.count = weakref.WeakValueDictionary[int, _Held](), 0

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, id: int) -> Term:
        return self.held[id].term

    def __setitem__(self, id: int, term: Term) -> None:
        self.held[id].term = term


@dataclass
class History:
    """How one frame was made."""

    recording: Recording = field(default_factory=Recording)
    last: int = 0  # the frame's own term
    kept: dict[int, Any] = field(default_factory=dict)  # by term
    texts: dict[str, Text] = field(default_factory=dict)  # by file
    unrecorded: list[Term] = field(default_factory=list)  # frames that came from unseen calls
    unread: list[Term] = field(default_factory=list)  # calls whose file has another text now
    is_of_rdds: bool = False  # some source was made of one


class Collected(NamedTuple):
    frame: DataFrame
    rows: Any  # a list, or a pandas table


class SessionRecorder(CallRecorder):
    def __init__(self) -> None:
        self._terms = _Terms()
        super().__init__(Recording(cast(list[Term], self._terms)), threading.RLock())
        self._namings: dict[int, _Held] = {}  # of the views and functions that have a name
        self.errors: dict[str, None] = {}  # ours, for the next answer to tell of
        self.on_collect: Callable[[Collected], object] = lambda _: None

    def history(self, frame: DataFrame) -> History:
        with self._lock:
            last = self._term_of(frame)
            assert last is not None
            own = self.recording.upto(last)
            named = {each.id: self._variables_of(each) for each in own}
            others = (id for ids in named.values() for id in ids if id in self._terms.held)
            reached = {each.id for id in {last, *others} for each in self.recording.upto(id)}
            held = [self._terms.held[id] for id in sorted(reached)]
        numbers = {id: DROPPED for ids in named.values() for id in ids}
        numbers |= {each.term.id: number for number, each in enumerate(held)}
        history, renumbered = History(last=numbers[last]), Renumbering(numbers)
        history.texts = {e.text.file: e.text for e in held if e.text and e.term.id in named}
        for each in held:
            term, is_own = each.term, each.term.id in named
            is_stale = is_own and each.text not in (None, history.texts.get(term.call.file))
            term = dataclasses.replace(
                term,
                id=numbers[term.id],
                span=None if is_stale else term.span,
                uses=tuple(numbers[id] for id in term.uses),
                needs=tuple(numbers[id] for id in term.needs),
                arguments=renumbered(term.arguments),
                names=renumbered(term.names) if is_own else None,
            )
            history.recording.terms.append(term)
            history.kept |= {} if each.kept is None else {term.id: each.kept}
            history.unrecorded += [term] * (is_own and term.method == UNRECORDED)
            history.is_of_rdds |= is_own and term.method == _OF_AN_RDD and not term.arguments
            history.unread += [term] * is_stale
        asking = self.recording.asking_for_files & named.keys()
        history.recording.asking_for_files = {numbers[each] for each in asking}
        history.texts = {each.file: each for each in _texts_of_functions(own)} | history.texts
        return history

    def length_of(self, frame: DataFrame) -> int:
        """Returns how many recorded calls made the frame."""
        with self._lock:
            return len(self.recording.upto(cast(int, self._term_of(frame))))

    def from_rdd(self, rdd: Any, frame: DataFrame) -> None:
        self.note("frame", "", _OF_AN_RDD, None, frame)

    def name_view(self, name: str, term: Term) -> None:
        super().name_view(name, term)
        self._let_go()

    def name_function(self, name: str, term: Term) -> None:
        super().name_function(name, term)
        self._let_go()

    def forget_views(self, *names: str) -> None:
        super().forget_views(*names)
        self._let_go()

    @contextlib.contextmanager
    def acting(
        self, frame: DataFrame, method: str, kind: ActionKind, delivery: Callable[[], Delivery]
    ) -> Iterator[None]:
        try:
            yield
        except SparkError as error:
            self.failed(frame, method, error)
            raise

    def collected(self, frame: DataFrame, rows: Any) -> None:
        self.on_collect(Collected(frame, rows))

    def failed(self, frame: DataFrame, method: str, error: BaseException) -> None:
        note_crash(error, frame)

    def note_error(self, error: Exception, what: str) -> None:
        self.errors[our_error(error, f"the recording of {what}")] = None

    def _file_of(self, frame: FrameType) -> str:
        text = text_of(frame.f_code)
        return text.file if text else frame.f_code.co_filename

    def _freezes(self, method: str) -> bool:
        return method != "createDataFrame"  # whose data may be large, and is in the frame

    def _add(self, term: Term, result: Any, arguments: Arguments | None) -> Term:
        """A source is kept as it is, since the session may read it in ways that no call shows."""
        terms, is_source = self._terms, self._is_source(term)
        earlier = [terms.held[each] for each in (*term.uses, *term.needs)]
        term = dataclasses.replace(term, arguments=None) if is_source else term
        kept = copied(result, TAG) if result is not None and not term.arguments else None
        held = terms.held[term.id] = _Held(term, earlier, text_of(user_frame().f_code), kept)
        terms.count += 1
        weakref.finalize(held, self._forget, term.id).atexit = False
        if result is None:
            self._namings[term.id] = held
        else:
            vars(result)[TAG] = id(self), term.id, held
        return term

    def _forget(self, term: int) -> None:
        self._words.pop(term, None)
        self.recording.asking_for_files.discard(term)

    def _let_go(self) -> None:
        with self._lock:
            for term in self._namings.keys() - {*self._views.values(), *self._functions.values()}:
                del self._namings[term]

    @staticmethod
    def _variables_of(term: Term) -> list[int]:
        found: list[int] = []
        if term.names:
            thaw(term.names, found.append)
        return [each for each in found if each != SESSION]


def _texts_of_functions(terms: list[Term]) -> Iterator[Text]:
    for term in (each for each in terms if each.arguments and each.takes_a_function):
        assert term.arguments
        given, keywords = thaw(term.arguments, lambda _: None)
        yield from texts_behind([*given, *keywords.values()])
