"""A kernel that another calls would round differently when fresh and when cached."""

import ast
from pathlib import Path

import dualjit


def test_kernels_call_only_subroutines():
    count = 0
    for path in Path(dualjit.__file__).parent.rglob("*.py"):
        compiled = {
            node: ast.unparse(decorator)
            for node in ast.parse(path.read_text(encoding="utf-8")).body
            for decorator in getattr(node, "decorator_list", ())
            if ast.unparse(decorator) in ("kernel", "subroutine")
        }
        kernels = {node.name for node, kind in compiled.items() if kind == "kernel"}
        used = {n.id for node in compiled for n in ast.walk(node) if isinstance(n, ast.Name)}
        assert not kernels & used, path
        count += len(kernels)
    assert count > 30
