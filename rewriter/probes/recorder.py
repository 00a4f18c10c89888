"""Follows taint beside the values, in a shadow of each running frame."""

import ast
import sys
from collections.abc import Callable
from types import BuiltinFunctionType, FrameType, FunctionType, ModuleType
from typing import Any

from ..sites import Site
from .shadow import Operand, Shadow, Used, pass_arguments, taint_of
from .spectrum import CLEAN, NOTHING, SAMPLES, Interruption, SiteValues, Spectrum, Taint
from .taps import Body, Pattern, Tap, Variable

COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>")  # have frames before Python 3.12
IMMUTABLE = (
    *(str, bytes, int, float, tuple, frozenset, type(None)),
    *(type, ModuleType, FunctionType, BuiltinFunctionType),
)


class Recorder:
    """Gathers what the functions of `Program.probed` do, on one thread."""

    def __init__(self) -> None:
        self._roles: dict[str, Callable[[Tap, Shadow, Any, Any], Taint]] = {
            "read": self._read,
            "operate": self._operate,
            "truth": self._truth,
            "branch": self._branch,
            "bind": self._bind,
            "store": self._store,
            "give": self._give,
        }
        self._reset()

    def take(self) -> Spectrum:
        """Returns what ran since the last call, and starts afresh."""
        frame: FrameType | None = sys._getframe()
        if any(shadow.running for shadow in self._shadows.values()):
            while frame:  # these have not raised: they wait for the next record
                self._shadows.pop(frame, None)
                frame = frame.f_back
            self._abandon(None)
        spectrum = self._spectrum
        self._reset()
        return spectrum

    def _reset(self) -> None:
        self._spectrum = Spectrum()
        self._shadows: dict[FrameType, Shadow] = {}
        self._latest: dict[ast.AST | None, Shadow] = {}  # by function
        # Only mutable objects are known by id, and each is kept, so that no other takes its id.
        self._mutated: dict[int, tuple[object, Taint]] = {}

    def fire(self, tap: Tap, frame: FrameType, value: Any, old: Any) -> Any:
        if tap.role == "branch" or tap.role == "truth":
            value = bool(value)
        shadow = self._shadows.get(frame) or self._enter(tap.body, frame)
        self._latest[tap.body.node] = shadow
        if shadow.running and shadow.running is not tap:
            self._abandon(shadow)
        holder = value
        if tap.operands and (first := shadow.operands.get(tap.operands[0])):
            holder = first.holder
        taint = self._roles[tap.role](tap, shadow, value, frame if tap.role == "give" else old)
        if self._mutated and id(value) in self._mutated:
            taint = taint.plus(self._mutated[id(value)][1])
        if earlier := shadow.operands.get(tap):  # an item of a comprehension
            taint = taint.merged(earlier.taint)
        shadow.operands[tap] = Operand(value, taint, holder)
        shadow.running = tap.starts
        return value

    def _read(self, tap: Tap, shadow: Shadow, value: object, _: object) -> Taint:
        assert tap.variable
        taint = self._variables(shadow, tap.variable).get(tap.variable)
        if taint is None:
            taint = self._defined(tap, value)
        return taint.plus(self._note(tap.site, tap, [], value))

    def _operate(self, tap: Tap, shadow: Shadow, value: object, _: object) -> Taint:
        used = self._use(tap, shadow)
        own = self._note(tap.site, tap, used, value).merged(self._defined(tap, value))
        own = own.merged(shadow.received)
        returned, shadow.returned, shadow.received = shadow.returned, None, CLEAN
        if returned is not None:
            return returned.plus(own)
        taint = taint_of(used)
        match tap.node:
            case ast.Tuple(items) if not any(isinstance(item, ast.Starred) for item in items):
                by_item = {each.node: operand.taint for each, operand in used}
                parts = tuple(by_item.get(item, CLEAN) for item in items)
                return Taint(taint.data, taint.control, parts).plus(own)
            case ast.Subscript(slice=ast.Constant(int(index))) if index < len(taint.parts):
                return taint.parts[index].plus(own)
            case ast.IfExp():
                return taint.plus(self._control(tap, shadow))
            case ast.ListComp() | ast.SetComp() | ast.DictComp():
                own = own.merged(self._control(tap, shadow))
        taint = Taint(taint.data | own.data, taint.control | own.control)
        if tap.mutates:
            for _, operand in used:
                self._mutate(operand, taint.plus(self._control(tap, shadow)))
        return taint

    def _truth(self, tap: Tap, shadow: Shadow, value: object, _: object) -> Taint:
        return taint_of(self._use(tap, shadow))

    def _branch(self, tap: Tap, shadow: Shadow, value: bool, _: object) -> Taint:
        used = self._use(tap, shadow)
        decision = (
            taint_of(used).merged(self._note(tap.outcomes[value], tap, used, value)).as_control()
        )
        shadow.decisions[tap] = decision
        if tap.lasting:
            shadow.control = shadow.control.merged(decision)
        for target in tap.targets:  # it matters also to those that it leaves unassigned
            self._assign(shadow, target, decision, adding=True)
        return decision

    def _bind(self, tap: Tap, shadow: Shadow, value: object, old: object) -> Taint:
        used = self._use(tap, shadow)
        taint = taint_of(used)
        if tap.variable:
            taint = Taint(taint.data, taint.control).merged(self._note(tap.site, tap, used))
            self._note_old_value(tap, old)
        else:
            taint = taint.plus(self._note(tap.site, tap, [], value))
        if tap.lasting:
            taint = Taint(taint.data, taint.control)
            if hasattr(type(value), "__next__"):
                shadow.loops[tap] = None
        taint = taint.plus(self._control(tap, shadow))
        shadow.decisions[tap] = taint.as_control()  # the subject of a `match`
        shadow.operands.pop(tap, None)
        for target in tap.targets:
            self._assign(shadow, target, taint, adding=bool(tap.variable))
        return taint

    def _store(self, tap: Tap, shadow: Shadow, value: object, _: object) -> Taint:
        used = self._use(tap, shadow)
        taint = (
            taint_of(used).merged(self._note(tap.site, tap, used)).plus(self._control(tap, shadow))
        )
        if used:
            self._mutate(used[0][1], taint)
        return taint

    def _give(self, tap: Tap, shadow: Shadow, value: object, frame: FrameType) -> Taint:
        """Hands a returned or yielded value's taint to whoever gets the value."""
        taint = taint_of(self._use(tap, shadow)).plus(self._control(tap, shadow))
        if not tap.lasting:
            del self._shadows[frame]
        if shadow.called_by and not tap.lasting:
            shadow.called_by.returned = taint
        elif caller := self._caller(frame):
            whole = Taint(taint.data, taint.control)
            caller.received = caller.received.merged(whole)
            for loop in () if caller.running else caller.loops:
                for target in loop.targets:
                    self._assign(caller, target, taint, adding=True)
        else:
            results, function = self._spectrum.results, tap.body.node
            results[function] = results.get(function, CLEAN).merged(taint)
        return CLEAN

    def _enter(self, body: Body, frame: FrameType) -> Shadow:
        name, around = frame.f_code.co_name, self._latest.get(body.node)
        if around and name in COMPREHENSIONS:
            return around
        if name == "<genexpr>":
            shadow = Shadow(body, around.variables if around else {})
        else:
            shadow = Shadow(body, {})
            if (caller := self._caller(frame)) and caller.running:
                pass_arguments(caller, caller.running, shadow, frame)
        self._shadows[frame] = shadow
        return shadow

    def _caller(self, frame: FrameType) -> Shadow | None:
        outer = frame.f_back
        while outer and outer not in self._shadows:
            outer = outer.f_back
        return self._shadows[outer] if outer else None

    def _abandon(self, catcher: Shadow | None) -> None:
        """Notes the operations that an exception cut short, from where it arose to `catcher`."""
        for shadow in reversed(self._shadows.values()):
            if (tap := shadow.running) and tap.site:
                taint = self._note(tap.site, tap, used := self._use(tap, shadow))
                # The earliest call is met last, and so stays.
                self._spectrum.raised[tap.site] = Interruption(_sample(tap, used), taint_of(used))
                if catcher:
                    catcher.control = catcher.control.merged(
                        taint.merged(taint_of(used)).as_control()
                    )
            shadow.running = None
            if shadow is catcher:
                break

    def _variables(self, shadow: Shadow, variable: Variable) -> dict[Variable, Taint]:
        function = variable[0].function
        if function is shadow.body.node:
            return shadow.variables
        owner = self._latest.get(function)
        return owner.variables if owner else self._spectrum.variables

    def _assign(self, shadow: Shadow, target: Pattern, taint: Taint, adding: bool) -> None:
        if isinstance(target, list):
            fits = len(taint.parts) == len(target)
            parts = taint.parts if fits else [Taint(taint.data, taint.control)] * len(target)
            for item, part in zip(target, parts, strict=True):
                self._assign(shadow, item, part, adding)
        elif target:
            variables = self._variables(shadow, target)
            taint = variables.get(target, CLEAN).plus(taint) if adding else taint
            variables[target] = self._spectrum.variables[target] = taint

    def _mutate(self, operand: Operand, taint: Taint) -> None:
        for changed in (operand.value, operand.holder):
            if not issubclass(type(changed), IMMUTABLE):
                _, earlier = self._mutated.get(id(changed), (changed, CLEAN))
                self._mutated[id(changed)] = changed, earlier.plus(taint)

    def _defined(self, tap: Tap, value: object) -> Taint:
        if not tap.definitions:
            return CLEAN
        for site in tap.definitions[:-1]:
            self._spectrum.samples.setdefault(site, [])
        self._note(tap.definitions[-1], tap, [], value)
        return Taint.of(tap.definitions)

    def _note(self, site: Site | None, tap: Tap, used: Used, result: object = NOTHING) -> Taint:
        if site is None:
            return CLEAN
        samples = self._spectrum.samples.setdefault(site, [])
        if len(samples) < SAMPLES:
            samples.append(_sample(tap, used, result))
        return Taint(frozenset((site,)))

    def _note_old_value(self, tap: Tap, old: object) -> None:
        assert tap.site
        statement = tap.body.module.nodes[tap.site]
        assert isinstance(statement, ast.AugAssign)
        operands = self._spectrum.samples[tap.site][-1].operands
        if not operands or operands[0][0] is not statement.target:
            operands.insert(0, (statement.target, old))

    @staticmethod
    def _use(tap: Tap, shadow: Shadow) -> Used:
        computed = shadow.operands
        return [(each, computed.pop(each)) for each in tap.operands if each in computed]

    @staticmethod
    def _control(tap: Tap, shadow: Shadow) -> Taint:
        control = shadow.control
        for guard in tap.guards:
            control = control.merged(shadow.decisions.get(guard, CLEAN))
        return control


def _sample(tap: Tap, used: Used, result: object = NOTHING) -> SiteValues:
    operands = [(each.node, operand.value) for each, operand in used if not each.lasting]
    return SiteValues(tap, operands, result)
