"""The process that compiles a kernel must get the same bits as those that load it."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import dualjit

FIT = """
import numpy as np
from dualjit.kernels import fit_gmm
colours = np.random.default_rng(0).uniform(0, 32, (3000, 3))
print(fit_gmm(colours, 10).covariances.tobytes().hex())
"""


def test_a_mixture_is_the_same_when_compiled_and_when_loaded(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    compiled, loaded = (
        subprocess.check_output([sys.executable, "-c", FIT], env=environment) for _ in range(2)
    )
    assert list(tmp_path.rglob("*.nbc"))
    assert compiled == loaded


def test_no_kernel_calls_another():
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
