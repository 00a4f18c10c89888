"""A factor that every wrong number lacks, or a term from a column that the job never reads."""

from collections.abc import Iterator

from ....analyzer.fields import as_number
from ....analyzer.logical.expressions import Constant, Expression, FunctionCall, Reference, apply
from ...edits.edit import Kind
from ..clues import Clues
from ..mutations import Mutation, Target
from .descending import is_sort_key
from .wrappers import under_its_name

UNREAD = 2  # columns that are tried


def lost_term(target: Target) -> Iterator[Mutation]:
    """Adds a term to a whole arithmetic expression, or to a numeric column that is in none."""
    value, parent, clues, _ = target
    if _is_arithmetic(parent) or is_sort_key(target):
        return
    is_amount = isinstance(value, Reference) and clues.is_amount(value.name)
    if isinstance(value, Expression) and (is_amount or _is_arithmetic(value)):
        doubt = clues.around(value.name) if isinstance(value, Reference) else clues.doubt
        for kind, size, new in (*_scaled(value, clues.factor), *_with_unread(value, clues)):
            yield Mutation(kind, size + doubt, value, under_its_name(target, new))


def _scaled(value: Expression, factor: float | None) -> Iterator[tuple[Kind, float, Expression]]:
    if factor == -1:
        yield "operator", 3.5, apply("negative", value)
    elif factor and factor > 0:
        forms = ("*", f"{factor:.7g}"), ("/", f"{1 / factor:.7g}")
        operator, numeral = min(forms, key=lambda form: len(form[1]))
        number = int(numeral) if numeral.isdigit() else float(numeral)
        yield "fitted", 2.5, apply(operator, value, Constant(number))


def _with_unread(value: Expression, clues: Clues) -> Iterator[tuple[Kind, float, Expression]]:
    unread = [name for name in clues.types if clues.is_amount(name) and clues.unread_score(name)]
    for place, name in enumerate(unread[:UNREAD]):
        terms: list[tuple[str, Expression]] = [(operator, Reference(name)) for operator in "*-+/"]
        if all(0 <= (as_number(each) or 0) < 1 for each in clues.values(name)):  # it is a rate
            terms[:0] = [("*", apply(sign, Constant(1), Reference(name))) for sign in "-+"]
        for rank, (operator, term) in enumerate(terms):
            yield "term", 2.2 + 0.3 * place + 0.2 * rank, apply(operator, value, term)


def _is_arithmetic(part: object) -> bool:
    return isinstance(part, FunctionCall) and part.function in ("+", "-", "*", "/")
