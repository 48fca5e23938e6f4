"""A module as its separate definitions: what each does, and which names it uses."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import resolve_name
from typing import Any, NamedTuple

from mtloom.hashing import digest_value
from mtloom.steps.wording import children, walk, without_wording

# What runs when a module is imported, apart from binding names.
ON_IMPORT = "<import>"
# Assignments that nothing in their module reads. They may be there for their effect.
UNREAD = "<unread>"

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Definition(NamedTuple):
    digest: str
    uses: list[str]
    """Names of its own module, with the attributes that follow them, as in `filters.is_garbled`."""
    attributes: list[str]
    """All that it may look up on an object."""
    imports: list[str]
    """For a name that an import binds, the full dotted names that it can stand for."""


def definitions(source: bytes, package: str) -> dict[str, Definition]:
    """By name; a method's is `Class.method`. Relative imports start from `package`."""
    tree = without_wording(ast.parse(source))
    imports: dict[str, list[str]] = defaultdict(list)
    everything = walk(tree)
    for each in (x for x in everything if type(x) in (ast.Import, ast.ImportFrom)):
        for name, target in _bindings(each, package):
            imports[name].append(target)
            if each in tree.body:
                imports[ON_IMPORT].append(target)

    read = {x.id for x in everything if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Load)}
    own = {x.name for x in tree.body if isinstance(x, Function | ast.ClassDef)}
    own.update(name for statement in tree.body for name in _assigned(statement))
    own.update(name for name, found in imports.items() if found[0].startswith("mtloom."))
    nodes: dict[str, list[ast.AST]] = defaultdict(list)
    for statement in tree.body:
        for name, node in _parts(statement, read, own):
            nodes[name].append(node)
    return {name: _definition(name, nodes[name], imports[name]) for name in {*nodes, *imports}}


def _bindings(node: ast.AST, package: str) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            top = alias.name.partition(".")[0]
            yield (alias.asname, alias.name) if alias.asname else (top, top)
            yield f"<{alias.name}>", alias.name  # `import a.b` binds only `a`, and runs `a.b` too
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        for alias in node.names:
            yield alias.asname or alias.name, f"{module}.{alias.name}".removesuffix(".*")


def _parts(statement: ast.stmt, read: set[str], own: set[str]) -> Iterator[tuple[str, ast.AST]]:
    if isinstance(statement, ast.If) and {*_uses(statement.test)} & {"TYPE_CHECKING", "__name__"}:
        return
    if isinstance(statement, Function | ast.ClassDef):
        # A decorator of ours may put it in a registry, through which it is never named.
        if own & {use.partition(".")[0] for x in statement.decorator_list for use in _uses(x)}:
            yield ON_IMPORT, ast.Name(statement.name, ast.Load())
        if isinstance(statement, ast.ClassDef):
            methods = [x for x in statement.body if isinstance(x, Function)]
            statement.body = [x for x in statement.body if x not in methods]
            yield from ((f"{statement.name}.{method.name}", method) for method in methods)
        yield statement.name, statement
    elif names := _assigned(statement):
        yield from ((name, statement) for name in names)
        if read.isdisjoint(names) and names != ["__all__"]:
            yield UNREAD, statement
    elif not isinstance(statement, ast.Import | ast.ImportFrom):
        yield ON_IMPORT, statement


def _assigned(statement: ast.stmt) -> list[str]:
    """The names that an assignment binds; none if it changes an object, as `table[key] = ...`."""
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return []
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    parts = [part for target in targets for part in walk(target)]
    if any(isinstance(part, ast.Attribute | ast.Subscript) for part in parts):
        return []
    return [part.id for part in parts if isinstance(part, ast.Name)]


def _definition(name: str, nodes: list[ast.AST], imports: list[str]) -> Definition:
    uses = {use for node in nodes for use in _uses(node)}
    attributes = set()
    for node in (inner for outer in nodes for inner in walk(outer)):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            attributes.add(node.attr)
        elif isinstance(node, ast.Call) and "getattr" in _uses(node.func):
            attributes.update(str(x.value) for x in walk(node) if isinstance(x, ast.Constant))
        elif isinstance(node, ast.ClassDef):
            attributes.update(_uses(node))  # its body may name its methods
    # Which modules are imported says nothing by itself: what they do on import has its own digest.
    content = [_plain(nodes), [] if name == ON_IMPORT else sorted(set(imports))]
    digest = digest_value(content) if any(content) else ""
    return Definition(digest, sorted(uses), sorted(attributes), sorted(set(imports)))


def _uses(node: ast.AST) -> Iterator[str]:
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    if isinstance(node, ast.Name):
        if isinstance(node.ctx, ast.Load):
            yield ".".join([node.id, *attributes])
    else:
        for child in children(node):
            yield from _uses(child)


def _plain(node: object) -> Any:
    """A tree as nested lists, less the empty fields that Python versions add."""
    if isinstance(node, ast.AST):
        plain: list[Any] = [type(node).__name__]
        for name in node._fields:
            if (value := getattr(node, name, None)) is not None and value != []:
                plain.append((name, _plain(value)))
        return plain
    return list(map(_plain, node)) if isinstance(node, list) else ascii(node)
