import re
from pathlib import Path


def test_the_readme_example_runs():
    """The example works as printed, and its own assertions hold."""
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    names = {}
    exec(example, names)
    assert names["summary"].simulated
