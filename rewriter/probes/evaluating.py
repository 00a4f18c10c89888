"""Records each value that probed code computes, with the values that it was computed from.

`Recorder` keeps only the sites that a value depends on, which is enough for many records. This
keeps every evaluation, for one call.
"""

import ast
import contextlib
import functools
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import FrameType, GeneratorType
from typing import Any, NamedTuple

from ...analyzer.display import cut
from ...analyzer.evidence.evaluations import Code, Evaluation, Outside
from ...analyzer.evidence.paths import CHANGING, key_in, part_of, snapshot
from ...analyzer.evidence.tables import UNKNOWN
from ...analyzer.fields import ATOMS
from ...analyzer.logical.nodes import LogicalPlan
from ..sites import Site
from .recorder import COMPREHENSIONS, IMMUTABLE
from .taps import Body, Pattern, Tap, Variable

MOST_STEPS = 3000  # of one call
WIDTH = 90

Given = Mapping[ast.AST, Evaluation]


class _Within(NamedTuple):
    """A variable that takes its values from within others. They are seen when it is read."""

    sources: Sequence[Evaluation]
    last: Evaluation | None = None


@dataclass(eq=False, slots=True)
class _Frame:
    body: Body
    variables: dict[Variable, Evaluation | _Within]
    computed: dict[Tap, list[Evaluation]] = field(default_factory=dict)  # and not yet used
    decisions: dict[Tap, Evaluation] = field(default_factory=dict)  # the last of each branch
    exits: dict[Tap, Evaluation] = field(default_factory=dict)  # that could have ended it by now
    tests: list[Evaluation] = field(default_factory=list)  # all its decisions
    running: Tap | None = None  # the operation that has its operands and no result yet
    callee: "_Frame | None" = None  # that this operation called directly
    returned: Evaluation | None = None
    received: list[Evaluation] = field(default_factory=list)
    yielded: list[Evaluation] = field(default_factory=list)  # to its loops and unpackings


class Evaluator:
    def __init__(self) -> None:
        self.steps = self._last_step = 0
        self._code = functools.cache(_code)
        self._roles = {
            "read": self._read,
            "operate": self._operate,
            "truth": self._truth,
            "branch": self._branch,
            "bind": self._bind,
            "store": self._store,
            "give": self._give,
        }
        self._reset(())

    def _reset(self, arguments: Sequence[Evaluation]) -> None:
        self._arguments = arguments
        self._frames: dict[FrameType, _Frame] = {}
        self._latest: dict[ast.AST | None, _Frame] = {}  # by function
        self._outermost = _Frame(None, {})  # type: ignore[arg-type]
        self._changed: dict[int, Evaluation] = {}  # the last state of each object, by its id
        self._unsettled: list[Evaluation] = []  # changes that may not have been made yet
        self._decisions: list[Evaluation] = []
        self._error: Exception | None = None
        self._is_whole = True

    @contextlib.contextmanager
    def recording(self, arguments: Sequence[Evaluation], step: LogicalPlan) -> Iterator[None]:
        self._reset(arguments)
        self._step = step
        self._last_step = self.steps + MOST_STEPS
        try:
            yield
        finally:
            self._last_step = 0
            if self._error:
                raise self._error

    def result(self, value: object) -> Evaluation | None:
        """Returns the evaluation that the call gave, if the probes saw it."""
        self._settle()
        if not (self._is_whole and self._outermost.callee):
            return None
        self._abandon(None)
        return self._returned(self._outermost.callee, value) or self._changed.get(id(value))

    def take_yielded(self) -> Evaluation | None:
        yielded, self._outermost.yielded = self._outermost.yielded, []
        return yielded[-1] if yielded and self._is_whole else None

    def decisions(self) -> list[Evaluation]:
        """Returns the conditions that the call tested, and the exceptions that it caught."""
        if not self._is_whole:
            return []
        self._abandon(None)
        return self._decisions

    def fire(self, tap: Tap, frame: FrameType, value: Any, old: Any) -> Any:
        if tap.role == "branch" or tap.role == "truth":
            value = bool(value)
        if self.steps >= self._last_step:
            self._is_whole = False
            return value
        self.steps += 1
        try:
            if self._unsettled:
                self._settle()
            own = self._frames.get(frame) or self._enter(tap.body, frame)
            self._latest[tap.body.node] = own
            if own.running and own.running is not tap:
                self._abandon(own)
            made = self._roles[tap.role](tap, own, value, frame if tap.role == "give" else old)
            own.computed.setdefault(tap, []).append(made)
            own.running = tap.starts
        except Exception as error:  # it is ours, and the user's code might catch it
            self._error, self._last_step = error, 0
        return value

    def _made(
        self, site: Site | None, value: Any, operands: Sequence[Evaluation] = ()
    ) -> Evaluation:
        code = self._code(site) if site else None
        shown = value if type(value) in ATOMS else snapshot(value)
        return Evaluation(value, shown, code, code.text if code else "", operands)

    def _read(self, tap: Tap, own: _Frame, value: object, _: object) -> Evaluation:
        assert tap.variable
        name = tap.variable[1]
        found = self._changed.get(id(value)) or self._variable(own, tap.variable, value)
        if not found:
            found = self._made(tap.definitions[-1] if tap.definitions else None, value)
            found.name, found.outside = name, Outside(tap.node, self._step)
        if found.name == name and not tap.site:
            return found
        made = self._made(tap.site, value)
        made.origin, made.name, made.node = (found, ()), name, tap.node
        return made

    def _variable(self, own: _Frame, variable: Variable, value: object) -> Evaluation | None:
        variables = self._variables(own, variable)
        known = variables.get(variable)
        if isinstance(known, Evaluation):
            if known.held is UNKNOWN:  # the result of `+=` is first seen now
                known.held, known.value = value, snapshot(value)
            if known.held is value:
                return known
            known = _Within([known])
        if not known:
            return None
        sources, last = known
        if own.yielded and any(_is_generated(each) for each in sources):
            same = (each for each in reversed(own.yielded) if each.held is value)
            sources = [next(same, own.yielded[-1])]
        if not (last and last.held is value and last.operands == sources):
            first = sources[0]
            text = f"an item of {first.name or first.text}"
            last = Evaluation(value, snapshot(value), first.at, text, sources, "item", variable[1])
            variables[variable] = known._replace(last=last)
        return last

    def _operate(self, tap: Tap, own: _Frame, value: object, _: object) -> Evaluation:
        node, callee, received = tap.node, own.callee, own.received
        own.callee, own.received = None, []
        if isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp):
            return self._comprehension(tap, node, own, value)
        given = self._use(tap, own)
        made = self._made(tap.site, value, list(given.values()))
        made.node, made.given = node, given
        if tap.definitions:
            made.origin, made.operands = (self._made(tap.definitions[-1], value), ()), ()
        elif changed := self._changed.get(id(value)):
            made.origin, made.operands = (changed, ()), ()
        elif callee and (returned := self._returned(callee, value)):
            made.origin, made.operands = (returned, ()), ()
        else:
            self._relate(tap, own, made)
            if isinstance(node, ast.Attribute) and all(e.outside for e in given.values()):
                made.outside = Outside(node, self._step)  # such as a broadcast's value
            if received:
                made.received = received
                made.operands = [each for each in made.operands if not _is_iterator(each)]
            if tap.mutates and not callee:
                self._note_change(made, self._conditions(tap, own, leaving=True))
        if hasattr(type(value), "__next__"):
            made.kind = "iterator"
        return made

    def _relate(self, tap: Tap, own: _Frame, made: Evaluation) -> None:
        """Notes which operand the value is, or is a part of, or has as its parts."""
        given = made.given
        match made.node:
            case ast.Subscript(container, index):
                _pick(made, given.get(container), _value(given, index), given.get(index))
            case ast.Attribute(container, name):
                _pick(made, given.get(container), name, None)
            case ast.Call(ast.Attribute(container, "get" | "setdefault"), [index, *_]):
                _pick(made, given.get(container), _value(given, index), given.get(index))
            case ast.IfExp(test):
                arm = next(iter(given.values()), None)
                made.origin, made.operands = (arm, ()) if arm else None, ()
                made.conditions = [own.decisions[e] for e in own.decisions if e.node is test]
                if arm and (arm.name or arm.text):
                    made.text = arm.name or arm.text
            case ast.BoolOp() | ast.Compare(ops=[ast.Is() | ast.IsNot()]):
                *others, last = made.operands or [made]
                is_choice = isinstance(made.node, ast.BoolOp) and type(made.held) is not bool
                for each in others if last.held is made.held and is_choice else made.operands:
                    _check(each)
                if is_choice and last is not made and last.held is made.held:
                    made.origin, made.operands = (last, ()), others
            case ast.Tuple(items) | ast.List(items):
                made.kind = "construction"
                if not any(isinstance(each, ast.Starred) for each in items):
                    made.parts = {at: given.get(each) for at, each in enumerate(items)}
            case ast.Dict(keys, values):
                made.kind = "construction"
                pairs = zip(keys, values, strict=True)
                _build(made, [(_value(given, key), each) for key, each in pairs if key])
            case ast.Call(called, items, keywords) if isinstance(_value(given, called), type):
                made.kind = "construction"
                named = [(each.arg, each.value) for each in keywords]
                _build(made, [*enumerate(items), *named] if type(made.held) not in ATOMS else [])

    def _comprehension(
        self, tap: Tap, node: ast.ListComp | ast.SetComp | ast.DictComp, own: _Frame, value: Any
    ) -> Evaluation:
        every = {each: own.computed.pop(each, []) for each in tap.operands}
        loops = [found for each in every if each.role == "bind" for found in every[each][:1]]
        columns = {each.node: every[each] for each in every if each.role != "bind"}
        made = self._made(tap.site, value, loops)
        made.kind, made.node = "construction", node
        items = columns.get(node.value if isinstance(node, ast.DictComp) else node.elt, [])
        if isinstance(node, ast.DictComp):
            keys = columns.get(node.key, [])
            made.parts = {key.held: item for key, item in zip(keys, items, strict=False)}
            items = [*keys, *items]
        else:
            is_set = isinstance(node, ast.SetComp)
            made.parts = {item.held if is_set else at: item for at, item in enumerate(items)}
        if items:
            made.received, made.operands = items, ()
        tests = {test for clause in node.generators for test in clause.ifs}
        made.conditions = [each for each in own.tests if each.node in tests] if tests else ()
        own.tests = [each for each in own.tests if each.node not in tests] if tests else own.tests
        return made

    def _truth(self, tap: Tap, own: _Frame, value: object, _: object) -> Evaluation:
        made = self._only(tap, own, value)
        _check(made)
        return made

    def _branch(self, tap: Tap, own: _Frame, value: bool, _: object) -> Evaluation:
        decision = tested = self._truth(tap, own, value, None)
        if tested.node is not tap.node or tested.held is not value or not tested.at:
            decision = self._made(tap.outcomes[True], value, [tested])
            decision.node = tap.node
        decision.is_condition = True
        own.decisions[tap] = decision
        own.tests.append(decision)
        self._decisions.append(decision)
        if tap.lasting:
            own.exits[tap] = decision
        for target in () if value else tap.targets:  # it decided that they stay as they are
            assert isinstance(target, tuple)
            variables = self._variables(own, target)
            if isinstance(known := variables.get(target), Evaluation) and known.held is not UNKNOWN:
                is_again = known.origin and known.at is decision.at and not known.node
                kept = Evaluation(known.held, known.value, decision.at, target[1], name=target[1])
                kept.origin = known.origin if is_again else (known, ())
                kept.conditions = [*(known.conditions if is_again else ()), decision]
                variables[target] = kept
        return decision

    def _bind(self, tap: Tap, own: _Frame, value: object, old: object) -> Evaluation:
        given = self._only(tap, own, value)
        if isinstance(value, GeneratorType) and given.held is not value:  # it has no tap of its own
            given = Evaluation(value, value, given.at, given.text, [given], "iterator")
        if tap.variable:
            known = self._changed.get(id(old)) or self._variable(own, tap.variable, old)
            made = self._made(tap.site, UNKNOWN, [known, given] if known else [given])
            made.name, made.conditions = tap.variable[1], self._conditions(tap, own, leaving=True)
            self._changed.pop(id(old), None)
            self._variables(own, tap.variable)[tap.variable] = made
        elif tap.lasting:
            for target in tap.targets:
                self._assign(own, target, _Within([given]), None)
            if isinstance(tap.body.module.parents[tap.node], ast.comprehension):
                return Evaluation(value, given.value, kind="iterator", origin=(given, ()))
        else:
            given = _under(given, tap, self._conditions(tap, own, leaving=False))
            for target in tap.targets:
                self._assign(own, target, given, tap.site)
        return given

    def _assign(
        self, own: _Frame, target: Pattern, given: Evaluation | _Within, site: Site | None
    ) -> None:
        if isinstance(target, list):
            whole = given.value if isinstance(given, Evaluation) else None
            fits = isinstance(whole, tuple | list) and len(whole) == len(target)
            for at, each in enumerate(target):
                if isinstance(given, Evaluation) and fits:
                    part = self._made(site, part_of(whole, at))
                    part.origin, part.holder = (given, (at,)), (given, at)
                    self._assign(own, each, part, site)
                else:
                    within = given if isinstance(given, _Within) else _Within([given])
                    self._assign(own, each, within, site)
        elif target:
            if isinstance(given, Evaluation):
                given.name = given.name or target[1]
            self._variables(own, target)[target] = given

    def _store(self, tap: Tap, own: _Frame, value: object, _: object) -> Evaluation:
        given = self._use(tap, own)
        statement = tap.site and tap.body.module.nodes[tap.site]
        target = statement.target if isinstance(statement, ast.AugAssign) else statement
        if not given:
            return self._made(None, value)
        container, *others = given.values()
        changed = self._change(container, self._made(tap.site, None, others))
        changed.conditions = self._conditions(tap, own, leaving=True)
        match target:
            case ast.Subscript(held, index) if held in given:
                key = key_in(container.held, _value(given, index))
            case ast.Attribute(held, name) if held in given:
                key = name
            case _:
                return changed
        if key is UNKNOWN or not isinstance(key, Hashable):
            return changed
        if isinstance(statement, ast.AugAssign):
            part = self._made(tap.site, UNKNOWN, others)
            if (before := part_of(container.value, key)) is not UNKNOWN:
                earlier = Evaluation(before, snapshot(before), origin=(container, (key,)))
                part.operands = [earlier, *others]
            changed.parts = {key: part}
        else:
            changed.parts = {key: others[-1] if others else None}
        return changed

    def _note_change(self, call: Evaluation, conditions: Sequence[Evaluation]) -> None:
        """A call made for its effect changes its receiver, and any argument whose size changed."""
        assert isinstance(call.node, ast.Call)
        receiver = call.given.get(getattr(call.node.func, "value", call.node))
        for each in call.operands:
            is_resized = isinstance(each.held, CHANGING) and len(each.held) != len(each.value)
            if is_resized or (each is receiver and not isinstance(each.held, IMMUTABLE)):
                others = [other for other in call.operands if other is not each]
                change = Evaluation(None, None, call.at, call.text, others, received=call.received)
                self._change(each, change).conditions = conditions

    def _change(self, container: Evaluation, change: Evaluation) -> Evaluation:
        """Makes `change` the container's next state, and gives its holders one too."""
        made = change
        while True:
            made.held = made.value = container.held
            made.kind, made.name = "construction", container.name
            made.earlier = self._changed.get(id(container.held), container)
            made.operands = [made.earlier, *made.operands]
            self._changed[id(container.held)] = made
            self._unsettled.append(made)
            while not container.holder and container.origin and not container.origin[1]:
                container = container.origin[0]
            made.holder = container.holder
            if not made.holder:
                return change
            (container, key), part = made.holder, made
            made = Evaluation(None, None, change.at, change.text, [part], parts={key: part})

    def _settle(self) -> None:
        for each in self._unsettled:
            each.value = snapshot(each.held)
            for key, part in (each.parts or {}).items():
                if part and part.held is UNKNOWN:
                    part.value = snapshot(held := part_of(each.held, key))
                    part.held = held
        self._unsettled.clear()

    def _give(self, tap: Tap, own: _Frame, value: object, frame: Any) -> Evaluation:
        made = _under(self._only(tap, own, value), tap, self._conditions(tap, own, leaving=True))
        caller = self._caller(frame)
        if not tap.lasting:
            own.returned = made
            del self._frames[frame]
        if caller.running and (tap.lasting or caller.callee is not own):
            caller.received.append(made)
        elif tap.lasting:
            caller.yielded.append(made)
        return made

    def _returned(self, callee: _Frame, value: object) -> Evaluation | None:
        if callee.returned:
            return callee.returned if callee.returned.held is value else None
        if value is not None or not (conditions := list(callee.exits.values()) or callee.tests):
            return None
        made = Evaluation(None, None, conditions[-1].at, "no value is returned", kind="no-return")
        made.conditions = conditions
        return made

    def _enter(self, body: Body, frame: FrameType) -> _Frame:
        name, around = frame.f_code.co_name, self._latest.get(body.node)
        if around and name in COMPREHENSIONS:
            return around
        caller = self._caller(frame)
        own = self._frames[frame] = _Frame(body, {})
        if name == "<genexpr>":
            own.variables = around.variables if around else {}
        elif caller.running and not frame.f_code.co_flags & _GENERATOR:
            self._pass_arguments(caller, caller.running, own, frame)
        elif caller is self._outermost and not caller.callee:
            caller.callee = own
            is_spread = frame.f_code.co_flags & _MANY
            _pair(own, frame, self._arguments, self._arguments if is_spread else ())
        else:  # a generator starts when its first item is asked for, long after its call
            held, callee = [*self._arguments], self._outermost.callee
            result = callee and callee.returned  # the generator, if the function returned it
            while result:
                held.append(result)
                result = result.origin and result.origin[0]
            for each in self._frames.values():
                held += (e for found in each.computed.values() for e in found[-1:])
                held += (
                    source
                    for known in each.variables.values()
                    for source in (known.sources if isinstance(known, _Within) else [known])
                )
            calls = (each for each in reversed(held) if each.kind == "iterator" and each.given)
            given = [operand for each in calls for operand in each.given.values()]
            _pair(own, frame, [*held, *given[::-1]], ())
        return own

    def _pass_arguments(self, caller: _Frame, call: Tap, own: _Frame, frame: FrameType) -> None:
        given = {e.node: caller.computed[e][-1] for e in call.operands if caller.computed.get(e)}
        data = [each for each in given.values() if not callable(each.held)]
        match call.node:
            case ast.Call(called, arguments, keywords) if _calls(called, given, frame):
                caller.callee = own
                is_spread = any(isinstance(each, ast.Starred) for each in arguments)
                is_spread |= any(each.arg is None for each in keywords)
                _pair(own, frame, data, data if is_spread or frame.f_code.co_flags & _MANY else ())
            case _:  # as a key function is called
                _pair(own, frame, (), data)

    def _caller(self, frame: FrameType) -> _Frame:
        outer = frame.f_back
        while outer and outer not in self._frames:
            outer = outer.f_back
        return self._frames[outer] if outer else self._outermost

    def _abandon(self, catcher: _Frame | None) -> None:
        """Notes the innermost operation that an exception cut short."""
        raised = None
        for own in reversed(self._frames.values()):
            if (tap := own.running) and tap.site and not raised:
                error = type(sys.exception() or Exception()).__name__
                raised = self._made(tap.site, _Raised(error), list(self._use(tap, own).values()))
                raised.kind = "raised"
                self._decisions.append(raised)
            if raised and tap:
                own.exits[tap] = raised
                own.tests.append(raised)
            own.running = own.callee = None
            if own is catcher:
                break

    def _variables(self, own: _Frame, variable: Variable) -> dict[Variable, Evaluation | _Within]:
        function = variable[0].function
        owner = own if function is own.body.node else self._latest.get(function, self._outermost)
        return owner.variables

    def _only(self, tap: Tap, own: _Frame, value: object) -> Evaluation:
        """Returns the one operand of a tap that hands a value on."""
        return next(iter(self._use(tap, own).values()), None) or self._made(None, value)

    @staticmethod
    def _use(tap: Tap, own: _Frame) -> Given:
        computed = own.computed
        return {each.node: computed.pop(each)[-1] for each in tap.operands if each in computed}

    @staticmethod
    def _conditions(tap: Tap, own: _Frame, leaving: bool) -> Sequence[Evaluation]:
        """Returns the decisions that led to the tap. An exception always counts as one."""
        if not (own.exits or tap.guards):
            return ()
        exits = (each for each in own.exits.values() if leaving or each.kind == "raised")
        guards = (own.decisions[each] for each in tap.guards if each in own.decisions)
        return list(dict.fromkeys([*exits, *guards]))


_MANY, _GENERATOR = 0x0C, 0x20  # flags of code with `*args` or `**keywords`, and with `yield`


class _Raised(str):
    """The name of an exception, in place of a value."""

    def __repr__(self) -> str:
        return str(self)


def _code(site: Site) -> Code:
    text = site.code
    if site.kind in ("constant", "captured"):
        text = text.partition("=")[2] or text
    return Code(site, cut(" ".join(text.split()), WIDTH))


def _value(given: Given, node: ast.expr) -> Any:
    if node in given:
        return given[node].held
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
            return -number
    return UNKNOWN


def _pick(made: Evaluation, whole: Evaluation | None, key: Any, index: Evaluation | None) -> None:
    if not whole or (key := key_in(whole.held, key)) is UNKNOWN:
        return
    if part_of(whole.held, key) is made.held:
        made.holder = whole, key
        if part_of(whole.value, key) is made.held:
            made.origin, made.operands = (whole, (key,)), [index] if index else ()


def _build(made: Evaluation, items: Sequence[tuple[Any, ast.expr]]) -> None:
    """Notes those of the items that the value holds under their keys."""
    parts = made.parts = {}
    for key, node in items:
        own, held = key_in(made.held, key), _value(made.given, node)
        if held is not UNKNOWN and part_of(made.held, own) is held:
            parts[own] = made.given.get(node)


def _under(made: Evaluation, tap: Tap, conditions: Sequence[Evaluation]) -> Evaluation:
    """Returns the value of a tap's expression, as one that those conditions chose."""
    if not conditions:
        return made
    if made.node is not tap.node or not made.at:
        text, origin = made.name or made.text, (made, ())
        made = Evaluation(made.held, made.value, conditions[-1].at, text, origin=origin)
    made.conditions = [*conditions, *made.conditions]
    return made


def _check(tested: Evaluation | None) -> None:
    while tested and not tested.is_checked:
        tested.is_checked = True
        tested = tested.origin[0] if tested.origin and not tested.origin[1] else None


def _is_iterator(each: Evaluation) -> bool:
    return each.kind == "iterator" or hasattr(type(each.held), "__next__")


def _is_generated(each: Evaluation) -> bool:
    """Returns whether probed code may have yielded its items."""
    return isinstance(each.held, GeneratorType) or (each.kind == "iterator" and not each.given)


def _calls(called: ast.expr, given: Given, frame: FrameType) -> bool:
    """Returns whether the frame is that of the function which the expression names."""
    code, function = frame.f_code, _value(given, called)
    if isinstance(function, type):
        return code.co_name == "__init__"
    name = getattr(called, "attr", getattr(called, "id", ""))
    return name == code.co_name or getattr(function, "__code__", None) is code


def _pair(
    own: _Frame, frame: FrameType, given: Sequence[Evaluation], others: Sequence[Evaluation]
) -> None:
    """Gives each parameter the last argument that is the same object, or a part of `others`."""
    left, values = list(given), frame.f_locals
    for variable in reversed(own.body.parameters):
        value = values.get(variable[1], UNKNOWN)
        if argument := next((each for each in reversed(left) if each.held is value), None):
            left.remove(argument)
            argument.name = argument.name or variable[1]
            own.variables[variable] = argument
        elif others and variable[1] not in ("self", "cls"):
            own.variables[variable] = _Within(others)
