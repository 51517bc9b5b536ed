"""The examples of the training guide, with those that need PyTorch."""

import subprocess
import sys

from test_examples import ROOT, blocks


def test_the_guides_examples_run():
    examples = [block.text for block in blocks("docs/training.md", "python")]
    assert "icesift.torch" in "".join(examples)
    subprocess.run([sys.executable, "-c", "".join(examples)], cwd=ROOT, check=True)
