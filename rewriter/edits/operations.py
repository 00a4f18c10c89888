"""The small slips that an operation may hold, each as the change that would undo it."""

import ast
import itertools
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from ..scopes import Scope
from ..sites import Module
from ..source import FunctionNode, Splice, is_literal, parameters
from .edit import Change, Kind, Writer, binding, put
from .literals import KNOWN_UNITS, Literals, number_in

NEARBY = 8  # variables or attributes tried in place of each
MOST_SWAPPED = 8  # items of one tuple or call

# Likeliest first.
_OPERATORS = {
    "+": "- * /",
    "-": "+ * /",
    "*": "/ + - //",
    "/": "* // - + %",
    "//": "/ % *",
    "%": "// / *",
    "**": "*",
    "^": "** | &",
    "&": "| ^ -",
    "|": "& ^",
    "<<": ">>",
    ">>": "<<",
}
_COMPARISONS = {
    "<": "<= > >= == !=",
    "<=": "< >= > == !=",
    ">": ">= < <= == !=",
    ">=": "> <= < == !=",
    "==": "!= >= <= > < in",
    "!=": "== > < >= <=",
    "is": "is_not ==",
    "is not": "is !=",
    "in": "not_in ==",
    "not in": "in !=",
}
_FUNCTIONS = ("min max sum", "int float round", "sum len max", "any all", "set list sorted")
_METHODS = (
    *("lower upper title", "startswith endswith", "strip lstrip rstrip", "split rsplit"),
    *("partition rpartition", "find rfind", "floor ceil trunc", "append extend", "add update"),
    *("keys values items", "isdigit isalpha isalnum", "isupper islower", "log log2 log10"),
    *("sin cos tan", "union intersection difference", "mean median", "min max sum"),
    *("match search fullmatch", "argmin argmax", "weekday isoweekday", "radians degrees"),
    *("year month day", "hour minute second"),
)
_TIDYING = ("lower", "upper", "strip", "lstrip", "rstrip")
_MISSED_UNITS = (2, 60, 100, 1000)
_NAMED_UNITS = {"pct": 100, "percent": 100, "cents": 100, "ms": 1000, "millis": 1000}
_NAMED_UNITS |= {"pence": 100, "months": 12}
_TERMS = (ast.Name, ast.Subscript, ast.Attribute, ast.Call, ast.BinOp)
_JOINTS = {"+": 5, "-": 5, "*": 6, "/": 6}  # with how tightly each binds
_COMMUTATIVE = (ast.Mult, ast.BitAnd, ast.BitOr, ast.BitXor)


class Operations(Writer):
    def __init__(self, module: Module, suggested: Sequence[object], constants: Sequence[str]):
        super().__init__(module)
        self._literals = Literals(module, suggested)
        self._constants = constants  # the module's, which any function could read

    def of_site(self, node: ast.AST) -> Iterator[Change]:
        """For the operation, and for those of its operands that are no operations themselves."""
        yield from self._own(node)
        if isinstance(node, ast.expr) and self._is_value(node):
            yield from self._conversions(node)
            yield from self._accumulation(node)
            yield from self._terms(node)
        for part in self._parts(node):
            yield from self._own(part)
            if isinstance(part, ast.Name) and self._is_value(part):
                yield from self._conversions(part)
                yield from self._terms(part)

    def of_constant(self, value: ast.expr) -> Iterator[Change]:
        """Only those that need no other names."""
        for node in (value, *self._parts(value, deep=True)):
            yield from self._literals.changes(node)
            if isinstance(node, ast.BinOp):
                yield from self._operator(node.left)

    def negation(self, test: ast.AST) -> Iterator[Change]:
        is_simple = isinstance(test, ast.Compare) and len(test.ops) == 1  # has its own opposite
        if not is_simple and not isinstance(getattr(test, "op", None), ast.Not):
            yield self.replace("boolean", 2, test, f"not {self.operand(test, 4)}", 3)

    def _parts(self, node: ast.AST, deep: bool = False) -> Iterator[ast.AST]:
        for child in self.module.children(node) if number_in(node) is None else ():
            if deep or not (child in self.module.operations or isinstance(child, ast.Lambda)):
                yield child
                yield from self._parts(child, deep)

    def _own(self, node: ast.AST) -> Iterator[Change]:
        yield from self._literals.changes(node)
        match node:
            case ast.BinOp():
                yield from self._arithmetic(node)
            case ast.AugAssign(target):
                yield from self._operator(target, "=")
                yield put("operator", 3.7, self.token(target, r"[^=]+="), "=")
            case ast.Compare():
                yield from self._comparison(node)
            case ast.BoolOp():
                yield from self._boolean(node)
            case ast.UnaryOp(operand=operand) if not is_literal(node):
                yield self._only(1.5, node, operand)
            case ast.Call():
                yield from self._call(node)
            case ast.Subscript():
                yield from self._index(node)
            case ast.Attribute():
                yield from self._attribute(node)
            case ast.Name(ctx=ast.Load()):
                yield from self._name(node)
            case ast.Tuple(items) | ast.List(items):
                yield from self._swaps(items, 2)

    def _operator(self, left: ast.AST, suffix: str = "") -> Iterator[Change]:
        start, end = self.token(left, r"\*\*|//|<<|>>|.")
        for rank, other in enumerate(_OPERATORS.get(self.module.text[start:end], "").split()):
            yield put("operator", 1 + rank * 0.7, (start, end + len(suffix)), other + suffix)

    def _arithmetic(self, node: ast.BinOp) -> Iterator[Change]:
        module, left, right = self.module, node.left, node.right
        start, end = module.span(node)
        is_scaled = isinstance(node.op, ast.Mult) and (
            is_literal(right) or module.code(right) in self._constants
        )
        for change in self._operator(left):
            if is_scaled:  # dividing instead shrinks a value so much that it passes most bounds
                change = change._replace(size=max(change.size, 1.9))
            yield change
            new = ast.parse(f"a {change.splices[0].text} b", mode="eval").body
            if binding(new) != binding(node):  # the same, but grouped as before
                sides = self.operand(left, binding(new)), self.operand(right, binding(new) + 1)
                text = f" {change.splices[0].text} ".join(sides)
                yield self.replace("operator", change.size + 0.1, node, text, binding(new))
        for like in self._counterparts(left) if is_literal(right) else ():
            yield self.replace("variable", 2.5, right, like)
        if not isinstance(node.op, _COMMUTATIVE):
            yield self.swap(4 if isinstance(node.op, ast.Add) else 1.6, left, right)
        for kept, dropped in ((left, right), (right, left)):
            size = 1.8 + 0.6 * (number_in(dropped) in KNOWN_UNITS) if is_literal(dropped) else 3.5
            yield self._only(size + 0.05 * isinstance(module.parents[node], ast.BinOp), node, kept)
        for side in (left, right):
            if not isinstance(side, ast.BinOp):
                continue
            if module.grouped(side) != module.span(side):
                yield put("order", 3, module.grouped(side), self.operand(side, 0))
            elif side is left:  # a - b - c to a - (b - c)
                yield _grouping(module.grouped(side.right)[0], end)
            else:  # a + b / c to (a + b) / c
                while isinstance(side, ast.BinOp) and module.grouped(side) == module.span(side):
                    side = side.left
                    yield _grouping(start, module.grouped(side)[1], 1.8)
        if isinstance(left, ast.BinOp) and is_literal(left.right) and is_literal(right):
            yield self.swap(1.5, left.right, right)  # x * 9 / 5 for x * 5 / 9
        if isinstance(node.op, ast.Div | ast.FloorDiv | ast.Mod) and not is_literal(right):
            text = f"{self.operand(node, 1)} if {self.operand(right, 1)} else 0"
            yield self.replace("guard", 4, node, text, 0)

    def _comparison(self, node: ast.Compare) -> Iterator[Change]:
        is_text = isinstance(getattr(node.comparators[0], "value", None), str)
        is_match = is_text and isinstance(node.ops[0], ast.Eq | ast.NotEq)  # seldom meant to order
        for left in [node.left, *node.comparators[:-1]]:
            start, end = self.token(left, r"[<>=!]=?|is\s+not\b|not\s+in\b|is|in")
            others = _COMPARISONS.get(" ".join(self.module.text[start:end].split()), "")
            is_tight = not self.module.text[start - 1].isspace()
            for rank, other in enumerate(others.split()):
                text = f" {other} " if is_tight and other[0].isalpha() else other
                size = 1 + rank * 0.5 + 2 * (is_match and other[0] in "<>")
                yield put("comparison", size, (start, end), text.replace("_", " "))
        yield from self._further_cases(node)

    def _further_cases(self, node: ast.Compare) -> Iterator[Change]:
        """A word of the input that a test of equality or membership forgot."""
        match node.ops, node.comparators[0]:
            case [ast.Eq() | ast.NotEq() as operator], ast.Constant(str()) as known:
                test = "in" if isinstance(operator, ast.Eq) else "not in"
                head = f"{self.operand(node.left, 4)} {test} ({self.module.code(known)}"
                for size, word in self._literals.words(known):
                    yield self.replace("comparison", size, node, f"{head}, {word})", 3)
            case [ast.In() | ast.NotIn()], ast.Tuple(items) | ast.List(items) | ast.Set(items):
                if items and isinstance(getattr(items[-1], "value", None), str):
                    end = self.module.grouped(items[-1])[1]
                    for size, word in self._literals.words(items[-1]):
                        yield put("comparison", size, (end, end), f", {word}")

    def _boolean(self, node: ast.BoolOp) -> Iterator[Change]:
        other = "or" if isinstance(node.op, ast.And) else "and"
        joints = [Splice(*self.token(left, "and|or"), other) for left in node.values[:-1]]
        yield Change("boolean", 1, tuple(joints))
        yield from (Change("boolean", 1.5, (joint,)) for joint in joints)
        for dropped in node.values:
            rest = [
                self.operand(each, binding(node)) for each in node.values if each is not dropped
            ]
            joint = " and " if other == "or" else " or "
            yield self.replace("drop", 3.5, node, joint.join(rest), binding(node))
            yield from self.negation(dropped)

    def _call(self, node: ast.Call) -> Iterator[Change]:
        yield from self._swaps(node.args, 2.2)
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
        keywords = {keyword.arg for keyword in node.keywords}
        plain = [each for each in node.args if not isinstance(each, ast.Starred)]
        if isinstance(node.func, ast.Attribute) and not node.args:
            yield self._only(3, node, node.func.value)
        elif len(plain) == 1 or (plain and name in ("round", "min", "max")):
            yield from (self._only(3.2, node, each) for each in plain if not is_literal(each))
        if name in _TIDYING and isinstance(node.func, ast.Attribute) and not node.args:
            for size, marks in self._literals.punctuation():
                if name.endswith("strip"):
                    yield self.with_argument("constant", size, node, marks)
                else:
                    text = f"{self.operand(node.func.value)}.strip({marks}).{name}()"
                    yield self.replace("conversion", size, node, text)
        if name == "split" and plain and not keywords:
            inside = self.module.grouped(plain[0])[0], self.module.span(node)[1] - 1
            yield put("sibling", 2, inside, "")
            if len(plain) == 1:
                yield self.with_argument("sibling", 3.5, node, "1")
            else:
                yield put("sibling", 2.5, (self.module.grouped(plain[0])[1], inside[1]), "")
        elif name == "split" and not node.args and not keywords:
            for delimiter in ('","', '"\\t"', '" "'):
                yield self.with_argument("sibling", 2.5, node, delimiter)
        elif name in ("sorted", "sort"):
            for size, keyword, value in ((2.5, "reverse", "True"), (4, "key", "float")):
                if keyword not in keywords:
                    yield self.with_argument("order", size, node, f"{keyword}={value}")
        elif name in ("min", "max") and len(node.args) == 1 and "default" not in keywords:
            yield self.with_argument("guard", 4, node, "default=0")
        elif name in ("int", "float") and len(plain) == 1:
            yield self.replace("guard", 4.5, plain[0], f"{self.operand(plain[0], 2)} or 0", 1)
            if name == "int":
                text = f"{self.operand(node, 1)} if {self.operand(plain[0])}.isdigit() else 0"
                yield self.replace("guard", 4.6, node, text, 0)
        elif name == "get" and len(node.args) == 1 and not keywords:
            yield self.with_argument("guard", 4, node, "0")
        for argument in plain if name == "range" else ():
            yield from self._off_by_one("constant", argument)
        if name == "sum" and len(plain) == 1 and isinstance(plain[0], ast.Name):
            yield self.replace("term", 2.2, node, f"{self.operand(node)} / len({plain[0].id})", 6)
        if name == "len":
            yield from self._off_by_one("constant", node)

    def _index(self, node: ast.Subscript) -> Iterator[Change]:
        index, (start, end) = node.slice, self.module.span(node.slice)
        if isinstance(index, ast.Slice):
            for bound in filter(None, (index.lower, index.upper)):
                yield from self._off_by_one("index", bound)
                yield put("index", 3, self.module.grouped(bound), "")
            if index.lower and not index.upper and not index.step:
                yield put("index", 2.5, (start, end), f":{self.operand(index.lower, 1)}")
                yield put("index", 3, (end, end), "-1")
            if index.upper and not index.lower and not index.step:
                yield put("index", 2.5, (start, end), f"{self.operand(index.upper, 1)}:")
                yield put("index", 3, (start, start), "1")
        elif not isinstance(index, ast.Tuple):
            yield from self._off_by_one("index", index)
            if isinstance(node.ctx, ast.Load) and number_in(index) is None:
                lookup = f"{self.operand(node.value)}.get({self.operand(index, 1)}"
                yield from (self.replace("guard", 4, node, lookup + end) for end in (", 0)", ")"))

    def _attribute(self, node: ast.Attribute) -> Iterator[Change]:
        for size, other in _siblings(node.attr, _METHODS):
            yield put("sibling", size, self.attribute(node), other)
        holder, is_called = self.module.code(node.value), self._is_called(node)
        others = {
            other.attr: None
            for other in self.module.parents
            if isinstance(other, ast.Attribute)
            if self.module.code(other.value) == holder and self._is_called(other) == is_called
        }
        for other in itertools.islice(others, NEARBY):
            yield put("variable", 3.5 if is_called else 2.5, self.attribute(node), other)

    def _name(self, node: ast.Name) -> Iterator[Change]:
        scope = self.module.scopes[node]
        if node.id not in scope.owner(node.id).bindings:
            for size, other in _siblings(node.id, _FUNCTIONS):
                yield self.replace("sibling", size + (node.id == "sum"), node, other)
        elif self._is_value(node):
            for rank, other in enumerate(self._nearby(node, scope)[:NEARBY]):
                yield self.replace("variable", 2.2 + rank * 0.15, node, other)

    def _nearby(self, node: ast.expr, scope: Scope) -> list[str]:
        """Variables that the function has at hand, those last mentioned first."""
        if not scope.function:
            return []
        here, distances = self.module.span(node)[0], {}
        for other in self.module.walk(scope.function):
            if not isinstance(other, ast.Name | ast.arg):
                continue
            name = other.id if isinstance(other, ast.Name) else other.arg
            owner, start = self.module.scopes[other].owner(name), self.module.span(other)[0]
            is_ready = start < here or not isinstance(owner.node, FunctionNode)
            is_inside = self.module.scopes[other].function is scope.function
            if is_ready and is_inside and scope.owner(name) is owner and _is_variable(owner, name):
                distances[name] = abs(here - start)
        names = sorted(distances, key=distances.__getitem__)
        constants = [name for name in self._constants if not scope.owner(name).parent]
        own = getattr(node, "id", "")
        names = constants + names if own in constants else names + constants
        return [name for name in dict.fromkeys(names) if name not in (own, "self", "cls")]

    def _conversions(self, node: ast.expr) -> Iterator[Change]:
        if is_literal(node) or isinstance(node, ast.Compare | ast.Tuple | ast.Dict):
            return
        is_numeric = isinstance(node, ast.BinOp | ast.UnaryOp)
        functions = {"abs": 3.2, "int": 3.6, "float": 4, "round": 4}
        if not is_numeric:
            functions = {"float": 3, "int": 3, "abs": 4, "str": 4.5, "len": 5, "set": 4.2}
            functions |= {"sorted": 5}
            for size, method in ((3.1, "strip"), (3.1, "lower"), (4, "upper")):
                yield self.replace("conversion", size, node, f"{self.operand(node)}.{method}()")
        if isinstance(node, ast.Name | ast.Subscript | ast.Attribute):
            yield self.replace("guard", 5, node, f"{self.operand(node, 2)} or 0", 1)
        for function, size in functions.items():
            if function not in self.module.scopes[node].owner(function).bindings:
                yield self.replace("conversion", size, node, f"{function}({self.operand(node, 0)})")
        yield self.replace("operator", 4.5, node, f"-{self.operand(node, 7)}", 7)
        if unit := named_unit(self.module.code(node)):
            for operator in "/*":
                text = f"{self.operand(node, 6)} {operator} {unit}"
                yield self.replace("conversion", 2.5 + (operator == "*"), node, text, 6)
        for known in self._literals.units() if self.tightness(node) in (5, 6) else ():
            for operator in "*/":
                text = f"{self.operand(node, 6)} {operator} {known}"
                yield self.replace("conversion", 3.8, node, text, 6)
        if self.tightness(node) == 0:
            yield from self._off_by_one("constant", node, 5)
            for operator, unit in itertools.product("*/", _MISSED_UNITS):
                text = f"{self.operand(node, 6)} {operator} {unit}"
                yield self.replace("conversion", 5.5, node, text, 6)
        may_be_truth = not is_numeric and not isinstance(node, ast.Name)
        if isinstance(self.module.parents[node], ast.Lambda | ast.Return) and may_be_truth:
            yield from self.negation(node)

    def _terms(self, node: ast.expr) -> Iterator[Change]:
        """Code that may have been left out around a value: a term, or a call of a helper."""
        scope = self.module.scopes[node]
        if not scope.function or not isinstance(node, _TERMS):
            return
        for name in self._helpers:
            if name != getattr(scope.function, "name", ""):
                yield self.replace("conversion", 4.2, node, f"{name}({self.operand(node, 0)})")
        for name in self._applied_beside(node):
            yield self.replace("conversion", 2.6, node, f"{name}({self.operand(node, 0)})")
        for name in self._nearby(node, scope)[:NEARBY] if not isinstance(node, ast.Name) else ():
            if not self.module.reads[scope.owner(name), name] and not name.startswith("_"):
                yield self.replace("variable", 3.5, node, name)  # computed, and then forgotten
        is_alone = isinstance(node, ast.Subscript) and self.tightness(node) == 0
        for like in self._counterparts(node) if is_alone else ():
            yield self.replace("term", 2.4, node, f"{self.operand(node)} + {like}", 5)
        match node, self.module.parents[node]:
            case ast.Subscript(holder, ast.Constant(0)), ast.Lambda() | ast.Return():
                mean = f"{self.operand(node)} / {self.operand(holder)}[1]"  # of a total and a count
                yield self.replace("term", 2.8, node, mean, 6)
        for size, term in self._lost_terms(node, scope):
            for rank, (operator, holds) in enumerate(_JOINTS.items()):
                text = f"{self.operand(node, holds)} {operator} {term}"
                yield self.replace("term", size + 0.1 * rank, node, text, holds)

    def _applied_beside(self, node: ast.expr) -> Iterator[str]:
        """The function that the statement before or after applies to a value of the same form."""
        statement = self.module.parents[node]
        block = getattr(self.module.parents.get(statement), "body", None)
        if isinstance(statement, ast.Assign) and isinstance(block, list) and statement in block:
            at = block.index(statement)
            for other in block[max(at - 1, 0) : at + 2]:
                match other:
                    case ast.Assign(value=ast.Call(function, [value], [])):
                        if type(value) is type(node):
                            yield self.module.code(function)

    def _lost_terms(self, node: ast.expr, scope: Scope) -> Iterator[tuple[float, str]]:
        assert scope.function
        given = [each.arg for each in parameters(scope.function) if each.arg not in ("self", "cls")]
        loops = (each for each in ast.walk(scope.function) if isinstance(each, ast.For))
        looped = [
            self.module.code(loop.iter) for loop in loops if loop.body[-1].lineno < node.lineno
        ]
        for name in self._nearby(node, scope)[:NEARBY]:
            owner = scope.owner(name)
            is_unread = not self.module.reads[owner, name] and not name.startswith("_")
            if is_unread:
                yield from ((4, name), (4.4, f"int({name})"), (4.4, f"float({name})"))
            elif name in self._constants:
                yield 5, name
            elif name in looped:
                yield 3.2, f"len({name})"
            elif name in given:
                yield 5.2, f"len({name})"
        match node:
            case ast.Subscript(holder, ast.Constant(int() as index)):
                yield from ((4, f"{self.operand(holder)}[{at}]") for at in (index + 1, index - 1))
                yield from ((3.4, like) for like in self._counterparts(node))
            case ast.Call(ast.Name("sum" | "max" | "min" as name), [ast.Name(values)]):
                yield 3.2, f"{ {'sum': 'len', 'max': 'min', 'min': 'max'}[name] }({values})"

    def _counterparts(self, node: ast.expr) -> Iterator[str]:
        """In a function of two values, the same part of the other: `b[1]` for `a[1]`."""
        function = self.module.scopes[node].function
        given = [each.arg for each in parameters(function)] if function else []
        name, bracket, rest = self.module.code(node).partition("[")
        if len(given) == 2 and name in given and not {"self", "cls"} & set(given):
            yield given[name == given[0]] + bracket + rest

    @cached_property
    def _helpers(self) -> list[str]:
        """The file's functions of one argument that nothing calls."""
        top = self.module.scopes[self.module.tree]
        return [
            each.name
            for each in self.module.tree.body
            if isinstance(each, ast.FunctionDef) and len(each.args.args) == 1
            if not self.module.reads[top, each.name]
        ]

    def _accumulation(self, node: ast.expr) -> Iterator[Change]:
        """`total = x` in a loop, for `total += x`."""
        match self.module.parents[node]:
            case ast.Assign([ast.Name() | ast.Subscript() | ast.Attribute() as target]):
                if any(
                    isinstance(each, ast.For | ast.While) for each in self.module.ancestors(node)
                ):
                    yield put("operator", 2.5, self.token(target, "="), "+=")

    def _off_by_one(self, kind: Kind, node: ast.expr, size: float = 3) -> Iterator[Change]:
        for sign in "" if is_literal(node) else "+-":
            yield self.replace(kind, size, node, f"{self.operand(node, 5)} {sign} 1", 5)

    def _swaps(self, items: Sequence[ast.expr], size: float) -> Iterator[Change]:
        plain = [each for each in items[:MOST_SWAPPED] if not isinstance(each, ast.Starred)]
        for (i, first), (j, second) in itertools.combinations(enumerate(plain), 2):
            yield self.swap(size + (j - i - 1) * 0.5, first, second)

    def _only(self, size: float, node: ast.AST, kept: ast.AST) -> Change:
        return self.replace("drop", size, node, self.operand(kept, 0), binding(kept))

    def _is_called(self, node: ast.AST) -> bool:
        parent = self.module.parents[node]
        return isinstance(parent, ast.Call) and parent.func is node

    def _is_value(self, node: ast.expr) -> bool:
        """Whether it is data that something uses, as a module or a called function is not."""
        if isinstance(node, ast.Name):
            owner = self.module.scopes[node].owner(node.id)
            if node.id in ("self", "cls") or not _is_variable(owner, node.id):
                return False
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        is_unused = isinstance(self.module.parents[node], ast.Expr)
        return is_read and not is_unused and not self._is_called(node)


def named_unit(code: str) -> int | None:
    """What a value such as `price_cents` or `row["ms"]` may have to be divided by."""
    named = re.fullmatch(r"""(?:[\w.\["']*[_."'])?([a-z]+)["'\]]*""", code)
    return _NAMED_UNITS.get(named[1]) if named else None


def _is_variable(owner: Scope, name: str) -> bool:
    return any(isinstance(each, ast.Name | ast.arg) for each in owner.bindings.get(name, ()))


def _siblings(name: str, families: Sequence[str]) -> Iterator[tuple[float, str]]:
    for family in map(str.split, families):
        if name in family:
            others = (other for other in family if other != name)
            yield from ((1.8 + rank * 0.5, other) for rank, other in enumerate(others))


def _grouping(start: int, end: int, size: float = 2.5) -> Change:
    return Change("order", size, (Splice(start, start, "("), Splice(end, end, ")")))
