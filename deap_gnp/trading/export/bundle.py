"""Copies definitions out of this package's source, with all that they refer to, so that their logic is written once.

Of a class, only the methods that the copied code names are taken. Compiled functions become plain Python.
"""

import ast
import importlib
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from graphlib import TopologicalSorter
from typing import NamedTuple

PACKAGE = "deap_gnp"
LIBRARIES = {"numpy", "pandas", "ta"}  # all that an exported program may need, besides the standard library
DIVIDER = "# " + "-" * 118


class Symbol(NamedTuple):
    """A name at the top level of a module."""

    module: str
    name: str


_DROPPED_DECORATORS = {"helper"}
_STAND_INS = {
    Symbol("deap_gnp.engine.jit", "kernel"): Symbol("deap_gnp.engine.jit", "_interpreted"),
    # An exported program has no option by which to rule on a flawed bar.
    Symbol("deap_gnp.trading.data.rulings", "ask_for_ruling"): Symbol("deap_gnp.trading.data.rulings", "refuse"),
}
_NEEDLESS_METHODS = {"__str__", "__repr__"}


class _Module(NamedTuple):
    """A module's source, and the statement that binds each name in it."""

    summary: str
    lines: list[bytes]  # the syntax tree counts columns in bytes
    bindings: dict[str, ast.stmt]


class Bundle:
    """The source of some definitions, in one namespace.

    Args:
        reserved: Names that the rest of the program defines. A definition that has one of them is renamed.
    """

    def __init__(self, reserved: set[str]) -> None:
        self._taken = set(reserved)
        self._names: dict[Symbol, str] = {}
        self._imports: dict[tuple[str, str], str] = {}  # the name of each (library, what is taken from it, or "")
        self._needs: dict[str, dict[str, None]] = defaultdict(dict)  # the modules that each module refers to
        self._attributes: set[str] = set()  # such as "walk", and "Rule.walk" if it is taken from a name
        self._unused_methods: list[tuple[Symbol, ast.FunctionDef]] = []
        self._references: dict[Symbol, list[tuple[ast.expr, str]]] = defaultdict(list)

    def include(self, definition: object) -> str:
        """Take a function or class of this package, and return its name in the bundle."""
        return self._name_of(Symbol(definition.__module__, getattr(definition, "__name__")))  # noqa: B009

    def library(self, module: str, member: str = "", name: str | None = None) -> str:
        """Import a library, or one member of it, and return its name in the bundle.

        Raises:
            ValueError: If an exported program may not need that library.
        """
        if module.partition(".")[0] not in LIBRARIES | sys.stdlib_module_names:
            raise ValueError(f"the model cannot be exported, since it needs {module}")
        if (module, member) not in self._imports:
            self._imports[module, member] = self._free_name(name or member or module, module)
        return self._imports[module, member]

    def use_attribute(self, name: str) -> None:
        """Keep the methods of this name, because the rest of the program calls them."""
        self._attributes.add(name)

    def source(self) -> tuple[str, str]:
        """Return the import statements, and the definitions in an order in which they can run."""
        self._take_used_methods()
        constants: list[Symbol] = []  # those that are all that is taken of their module
        sections = {"Constants.": constants}
        for module in TopologicalSorter(self._needs).static_order():
            symbols = [symbol for symbol in self._names if symbol.module == module]
            symbols.sort(key=lambda symbol: _statement(symbol).lineno)
            has_code = any(isinstance(_statement(symbol), ast.FunctionDef | ast.ClassDef) for symbol in symbols)
            if has_code or self._needs[module]:
                sections.setdefault(_read(module).summary, []).extend(symbols)
            else:
                constants += symbols
        texts = [f"{DIVIDER}\n# {title}\n{_spaced(map(self._text, symbols))}" for title, symbols in sections.items()]
        return self._import_statements(), "\n\n\n".join(texts)

    def _name_of(self, symbol: Symbol) -> str:
        """Take a definition, and then all that it refers to."""
        if symbol in self._names:
            return self._names[symbol]
        statement = _statement(symbol)
        if isinstance(statement, ast.Import | ast.ImportFrom):
            alias = _alias(statement, symbol.name)
            if isinstance(statement, ast.Import):
                return self.library(alias.name, name=symbol.name)
            return self.library(statement.module or "", alias.name, symbol.name)
        self._names[symbol] = self._free_name(symbol.name, symbol.module)
        self._needs.setdefault(symbol.module, {})
        if isinstance(statement, ast.ClassDef):
            for part in *statement.decorator_list, *statement.bases, *statement.body:
                if isinstance(part, ast.FunctionDef):
                    self._unused_methods.append((symbol, part))
                else:
                    self._follow(symbol, part)
        else:
            self._follow(symbol, statement)
        return self._names[symbol]

    def _follow(self, owner: Symbol, code: ast.AST) -> None:
        for node in ast.walk(code):
            if isinstance(node, ast.Attribute):
                self._attributes |= {node.attr, ast.unparse(node)}
        for reference, symbol in _references(owner.module, code):
            self._references[owner].append((reference, self._name_of(symbol)))
            if symbol in self._names and symbol.module != owner.module:
                self._needs[owner.module][symbol.module] = None

    def _take_used_methods(self) -> None:
        while used := [each for each in self._unused_methods if self._is_used(*each)]:
            for owner, method in used:
                self._unused_methods.remove((owner, method))
                self._follow(owner, method)

    def _is_used(self, owner: Symbol, method: ast.FunctionDef) -> bool:
        if method.name.startswith("__"):
            return method.name not in _NEEDLESS_METHODS
        if "classmethod" in map(ast.unparse, method.decorator_list):
            return not self._attributes.isdisjoint({f"{owner.name}.{method.name}", f"cls.{method.name}"})
        return method.name in self._attributes

    def _free_name(self, name: str, module: str) -> str:
        while name in self._taken:
            name = f"{name}_{module.rpartition('.')[2]}"
        self._taken.add(name)
        return name

    def _text(self, symbol: Symbol) -> str:
        """Return a definition as its module has it, comments included, but with the bundle's names."""
        statement = _statement(symbol)
        lines = _read(symbol.module).lines.copy()
        references = sorted(self._references[symbol], key=lambda each: each[0].col_offset, reverse=True)
        for node, name in references:
            line = lines[node.lineno - 1]
            lines[node.lineno - 1] = line[: node.col_offset] + name.encode() + line[node.end_col_offset :]
        heading = statement.lineno - 1
        lines[heading] = lines[heading].replace(symbol.name.encode(), self._names[symbol].encode(), 1)

        left_out = {each.lineno - 1 for each in getattr(statement, "decorator_list", ()) if _is_dropped(each)}
        for owner, method in self._unused_methods:
            if owner == symbol:
                rows = _rows(method, lines)
                left_out.update(rows, [] if lines[rows.start - 1] else [rows.start - 1])
        return b"\n".join(lines[row] for row in _rows(statement, lines) if row not in left_out).decode()

    def _import_statements(self) -> str:
        members = defaultdict(list)
        statements = []
        for (module, member), name in sorted(self._imports.items()):
            original = member or module
            clause = original if name == original else f"{original} as {name}"
            if member:
                members[module].append(clause)
            else:
                statements.append((module, f"import {clause}"))
        statements += [(module, f"from {module} import {', '.join(names)}") for module, names in members.items()]
        standard = [text for module, text in statements if module.partition(".")[0] not in LIBRARIES]
        others = [text for _, text in statements if text not in standard]
        return "\n".join([*standard, "", *others])


@cache
def _read(module: str) -> _Module:
    source = inspect.getsource(importlib.import_module(module))
    tree = ast.parse(source)
    bindings = {name: statement for statement in tree.body for name in _bound_by(statement)}
    summary = (ast.get_docstring(tree) or "").partition("\n")[0]
    return _Module(summary, source.encode().splitlines(), bindings)


def _bound_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return [alias.asname or alias.name for alias in aliases]
    return []


def _statement(symbol: Symbol) -> ast.stmt:
    return _read(symbol.module).bindings[symbol.name]


def _alias(statement: ast.Import | ast.ImportFrom, name: str) -> ast.alias:
    return next(alias for alias in statement.names if (alias.asname or alias.name) == name)


def _origin(symbol: Symbol) -> Symbol:
    """Follow the package's own imports to where a name is defined, or taken from a library."""
    statement = _statement(symbol)
    if isinstance(statement, ast.ImportFrom) and statement.module and statement.module.startswith(PACKAGE):
        return _origin(Symbol(statement.module, _alias(statement, symbol.name).name))
    return _STAND_INS.get(symbol, symbol)


def _references(module: str, code: ast.AST) -> Iterator[tuple[ast.expr, Symbol]]:
    """Yield each place at which some code names a thing at the top level of its module, with that thing."""
    nodes = list(ast.walk(code))
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    local |= {node.name for node in nodes[1:] if isinstance(node, ast.FunctionDef)}
    attributes = {node.value: node for node in nodes if isinstance(node, ast.Attribute)}
    for node in nodes:
        if not isinstance(node, ast.Name) or node.id in local or _is_dropped(node):
            continue
        if node.id not in _read(module).bindings:  # it is built in
            continue
        value = vars(sys.modules[module])[node.id]
        if inspect.ismodule(value) and value.__name__.startswith(PACKAGE):
            yield attributes[node], _origin(Symbol(value.__name__, attributes[node].attr))
        else:
            yield node, _origin(Symbol(module, node.id))


def _is_dropped(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id in _DROPPED_DECORATORS


def _rows(statement: ast.stmt, lines: list[bytes]) -> range:
    """Return the indices of a statement's lines, with its decorators and the comment above it."""
    first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())]) - 1
    while lines[first - 1].lstrip().startswith(b"#"):
        first -= 1
    return range(first, statement.end_lineno or statement.lineno)


def _spaced(definitions: Iterator[str]) -> str:
    """Join definitions, with two blank lines round all but the constants of one line."""
    text = ""
    was_long = True
    for definition in definitions:
        is_long = "\n" in definition
        text += ("\n\n\n" if is_long or was_long else "\n") + definition
        was_long = is_long
    return text[1:]
