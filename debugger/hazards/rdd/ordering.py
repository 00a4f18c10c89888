"""Numbers that are compared or sorted as strings."""

import ast
import contextlib
import re
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

from ....analyzer.fields import leaves
from ....analyzer.search.records import Records
from ....analyzer.steps import Combine, Each, Group, Join, Sort, Step
from ....analyzer.values import copied
from ....rewriter import code
from ....rewriter.code import Code
from ....rewriter.edits.edit import Edit, Writer
from ....runner.stages.scope import TRAPPED
from ..hazard import Hazard
from ..spies import NUMERAL, Comparisons, Log, Spy, plain
from .flow import flow, flows, thawed
from .survey import Survey

CAUSE = "numbers are compared as strings"
MOSTLY = 0.9
_ORDERS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_ORDERERS = re.compile(r"max|min|sort|nlargest|nsmallest|heap|bisect|insort")
_IDENTIFIERS = {
    *("id", "ids", "uid", "code", "codes", "zip", "zipcode", "postcode", "sku", "isbn", "phone"),
    *("account", "node", "vertex", "label", "version", "userid", "word", "token"),
}
_QUANTITIES = {
    *("age", "amount", "count", "cost", "day", "distance", "duration", "hour", "month", "price"),
    *("quantity", "qty", "rank", "rating", "salary", "score", "size", "temp", "temperature"),
    *("total", "week", "weight", "bytes", "minutes", "seconds", "points", "votes"),
}


def strings_for_numbers(survey: Survey) -> Iterator[Hazard]:
    compares = any(_orders(each.node) for each in code.in_functions(survey.program))
    for step in survey.firsts:
        is_sort = isinstance(step.operator, Sort)
        if is_sort or (flows(step) and _may_order(step, compares)):
            log = Log(survey.run.record.sources)
            with contextlib.suppress(*TRAPPED):
                _exercise(survey, step, log)
            for (instruction, _), seen in log.seen.items():
                where = instruction and code.of_instruction(survey.program, instruction)
                if (pair := seen.wrong()) and not _are_names(survey, step, where, seen, pair):
                    yield _hazard(survey, step, where, pair)


def _orders(node: ast.AST) -> bool:
    match node:
        case ast.Compare(ops=operators):
            return any(isinstance(each, _ORDERS) for each in operators)
        case ast.Name(name) | ast.Attribute(attr=name):
            return bool(_ORDERERS.match(name))
    return False


def _may_order(step: Step, compares: bool) -> bool:
    """`compares` says that some function of the user's does. A builtin may, too."""
    if not step.closure:
        return False
    if expression := step.closure.expressions[-1]:
        return any(map(_orders, ast.walk(ast.parse(expression))))
    return compares or bool(re.search(rb"max|min|sorted", step.closure.pickled))


def _exercise(survey: Survey, step: Step, log: Log) -> None:
    records = [log.spied(copied(each), ref) for ref, each in survey.entering(step).items()]
    if not isinstance(step.operator, Sort):
        flow([step], records)
        return
    key = thawed([step])[0][0] or (lambda record: record)
    keys = []
    for ref, record in zip(survey.entering(step), records, strict=True):
        with contextlib.suppress(*TRAPPED):
            keys.append(log.spied(key(record), ref))
    keys.sort()


def _are_names(
    survey: Survey, step: Step, where: Code | None, seen: Comparisons, pair: tuple[str, str]
) -> bool:
    """Whole numbers may only name things, and then any order will do.

    What the job calls them decides. Failing that, names are what it groups or joins by, or only
    puts in order to list them.
    """
    if any(not each.strip().isdigit() for each in seen.strings if NUMERAL.fullmatch(each)):
        return False
    spy = max((each for each in pair if isinstance(each, Spy)), key=len)
    words = _called(survey, step, spy)
    if words & _QUANTITIES or words & _IDENTIFIERS:
        return not words & _QUANTITIES
    if not all(isinstance(each, Spy) for each in pair):
        return False  # compared with a threshold
    if _only_lists(step, where):
        return True
    keys = {
        leaf
        for other in survey.firsts
        if isinstance(other.operator, Combine | Group | Join)
        for record in survey.entering(other).values()
        for _, leaf in leaves(record[0])
        if isinstance(leaf, str)
    }
    return len(seen.strings & keys) >= MOSTLY * len(seen.strings)


def _only_lists(step: Step, where: Code | None) -> bool:
    """Whether it is a plain sort within a function that then picks no item."""
    if where is None:
        return isinstance(step.operator, Each) and thawed([step])[0] == (sorted,)
    match where.node:
        case ast.Call(ast.Name("sorted") | ast.Attribute(attr="sort"), keywords=[]):
            function = where.at(where.module.scopes[where.node].function or where.node)
            holders = {where.text, where.text.removesuffix(".sort()")}
            if isinstance(assignment := where.parent.node, ast.Assign):
                holders.add(ast.unparse(assignment.targets[0]))
            picks = (e.node.value for e in function.within() if isinstance(e.node, ast.Subscript))
            return not any(where.at(each).text in holders for each in picks)
    return False


def _called(survey: Survey, step: Step, spy: Spy) -> set[str]:
    """The words in the names of the variables, fields and column that held the string."""
    sample, names, owner = survey.sample(step), set[str](), spy.owner
    assert isinstance(owner, tuple)
    inputs = sample.origins([owner]).slice(0, 8)

    def note(frame: FrameType, event: str, _: Any) -> None:
        if event == "return" and frame.f_code.co_filename in survey.run.record.sources:
            for name, value in frame.f_locals.items():
                fields = getattr(value, "_asdict", lambda: value)()  # noqa: B023 - called at once
                named = fields if isinstance(fields, dict) else getattr(value, "__dict__", {})
                for label, each in (name, value), *list(named.items())[:200]:
                    if isinstance(each, str) and each == spy:
                        names.add(str(label))

    earlier = sys.getprofile()
    sys.setprofile(note)
    try:
        survey.run.replay(sample.stage, inputs, step.id, adapt=lambda _: None)
    finally:
        sys.setprofile(earlier)
    names |= _columns(survey, sample.stage, inputs, spy) | set(spy.field.split("/")[-1:])
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(names))
    return set(re.findall("[a-z]+", spaced.lower()))


def _columns(survey: Survey, stage: int, inputs: Records, text: str) -> set[str]:
    """What a header calls the fields that hold the text."""
    found = set()
    for line in survey.run.inputs(stage, inputs):
        top = next(survey.run.inputs(stage, Records.of((line.ref[0], 0, 0))), line)
        heads, cells = (re.split(r"\s*[,;|\t]\s*", each.text) for each in (top, line))
        if len(heads) == len(cells) > 1 and not any(map(NUMERAL.fullmatch, heads)):
            found |= {head for head, cell in zip(heads, cells, strict=True) if cell == text}
    return found


def _hazard(survey: Survey, step: Step, where: Code | None, pair: tuple[str, str]) -> Hazard:
    program = survey.program
    high, low = map(plain, pair)
    call = code.of_call(program, step.call)
    key = _key(survey, call) if call and isinstance(step.operator, Sort) and not where else None
    sites = [each.site for each in (where, key) if each]
    owners = [each.owner for each in pair if isinstance(each, Spy)]
    edits = _conversions(where) if where else _key_conversions(step, call, key)
    return Hazard(
        CAUSE,
        f"{CAUSE}: {high!r} ranks above {low!r}",
        [*sites, *([] if where else code.method_site(program, step.call))],
        [f"{high!r} > {low!r}, but {high.strip()} < {low.strip()}"],
        ["Strings are compared a character at a time. Convert these with float() or int()."],
        survey.sample(step).origins(each for each in owners if isinstance(each, tuple)),
        list(edits),
        step.parents[0],
    )


def _key(survey: Survey, call: Code) -> Code | None:
    """What the key function of a sort returns."""
    for given in code.arguments(call):
        named = (f for f in call.module.functions if getattr(f, "name", "") == given.text)
        function = given.node if isinstance(given.node, ast.Lambda) else next(named, None)
        if function and len(results := code.results(call.at(function))) == 1:
            return results[0]
    return None


def _conversions(where: Code) -> Iterator[tuple[Edit, ...]]:
    match where.node:
        case ast.Compare(left, _, rest):
            yield tuple(_as_number(where.at(each)) for each in (left, *rest))
        case ast.Call(keywords=keywords):
            keys = [each.value for each in keywords if each.arg == "key"]
            if not keys:
                yield (_with_argument(where, "key=float"),)
            elif isinstance(keys[0], ast.Lambda):
                yield (_as_number(where.at(keys[0].body)),)


def _key_conversions(step: Step, call: Code | None, key: Code | None) -> Iterator[tuple[Edit, ...]]:
    if key:
        items = key.node.elts if isinstance(key.node, ast.Tuple) else [key.node]
        yield from ((_as_number(key.at(each)),) for each in items)
    elif call and step.call.method == "sortByKey":
        # With `keyfunc`, Spark compares converted keys with bounds that it has not converted.
        given = ", ".join(call.at(each).text for each in (*call.node.args, *call.node.keywords))
        arguments = ", ".join(filter(None, ["lambda pair: float(pair[0])", given]))
        before = call.text[: call.text.rindex("sortByKey")]
        yield (call.replaced("conversion", f"{before}sortBy({arguments})"),)
    elif call and isinstance(step.operator, Sort):
        for function in "float", "lambda record: (float(record[0]), *record[1:])":
            yield (_with_argument(call, f"key={function}"),)
    elif call:
        for given_code in code.arguments(call):
            if (name := given_code.text) in ("max", "min"):
                yield (given_code.replaced("conversion", f"lambda a, b: {name}(a, b, key=float)"),)


def _as_number(operand: Code) -> Edit:
    value = operand.node.value if isinstance(operand.node, ast.Constant) else None
    is_numeral = isinstance(value, str) and NUMERAL.fullmatch(value)
    return operand.replaced("conversion", str(value) if is_numeral else f"float({operand.text})")


def _with_argument(call: Code, text: str) -> Edit:
    change = Writer(call.module).with_argument("conversion", 1, call.node, text)
    return change.at(call.module, call.site, swappable=False)
