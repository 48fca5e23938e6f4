"""A syntax tree less what only people read: docstrings, annotations and messages."""

import ast
from typing import Any

LEAVES = (ast.Name, ast.Constant, ast.Load, ast.alias)


def without_wording(tree: ast.Module) -> ast.Module:
    return _Stripper().visit(tree)


def walk(node: ast.AST) -> list[ast.AST]:
    """As `ast.walk`, whose generators would be much of a first dry run."""
    nodes = [node]
    for each in nodes:
        if type(each) not in LEAVES:
            nodes += children(each)
    return nodes


def children(node: ast.AST) -> list[ast.AST]:
    found = []
    for field in node._fields:
        value = getattr(node, field, None)
        if type(value) is list:
            found += [x for x in value if isinstance(x, ast.AST)]
        elif field != "ctx" and isinstance(value, ast.AST):
            found.append(value)
    return found


class _Stripper(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        return node if type(node) in LEAVES else super().visit(node)

    def visit_Expr(self, node: ast.Expr) -> Any:
        is_logging = isinstance(node.value, ast.Call) and _callee(node.value).startswith("log.")
        if isinstance(node.value, ast.Constant) or (is_logging and not _binds(node)):
            return None
        return self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> Any:
        if isinstance(node.exc, ast.Call):
            node.exc = node.exc.func
        return node

    def visit_Assert(self, node: ast.Assert) -> Any:
        node.msg = None
        return node

    def visit_Call(self, node: ast.Call) -> Any:
        if _callee(node) == "progress":
            del node.args[1:3]  # its description and unit
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> Any:
        node.annotation = None
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        node.annotation = ast.Constant(None)
        return self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Any:
        node.returns, node.type_params = None, []
        self.generic_visit(node)
        while _blank_unread_text(node):
            pass
        return node

    visit_AsyncFunctionDef = visit_FunctionDef


def _blank_unread_text(function: ast.AST) -> bool:
    """Blank the text in variables that only messages read. Returns whether there was any."""
    nodes = walk(function)
    read = {x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Load)}
    read.update(name for x in nodes if isinstance(x, ast.Global | ast.Nonlocal) for name in x.names)
    found = False
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AugAssign) and _is_text(node.value):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            if all(isinstance(x, ast.Name) and x.id not in read for x in targets):
                node.value, found = ast.Constant(None), True
    return found


def _is_text(node: ast.expr) -> bool:
    if isinstance(node, ast.IfExp):
        return _is_text(node.body) and _is_text(node.orelse) and not _binds(node)
    is_string = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return is_string or isinstance(node, ast.JoinedStr)


def _binds(node: ast.AST) -> bool:
    return any(isinstance(inner, ast.NamedExpr) for inner in walk(node))


def _callee(call: ast.Call) -> str:
    """Its name, if that has at most one dot."""
    match call.func:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name(owner), name):
            return f"{owner}.{name}"
    return ""
