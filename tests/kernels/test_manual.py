import re
from pathlib import Path

from dualjit import kernels

PAGE = (Path(__file__).parents[2] / "docs" / "kernels.md").read_text(encoding="utf-8")


def test_the_examples_run_and_use_every_function():
    examples = "\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL))
    exec(examples, {})
    assert set(re.findall(r"kernels\.(\w+)\(", examples)) == set(
        filter(str.islower, kernels.__all__)
    )
