import re

from cases import CHECKOUT


def test_the_samples_run_in_their_order(capsys):
    samples = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/python.md").read_text(), re.DOTALL)
    names = {}
    for sample in samples:
        exec(sample, names)
    assert len(samples) >= 3
    assert "nan" not in capsys.readouterr().out
