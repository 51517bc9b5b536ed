"""A scan as a PyTorch dataset."""

from .. import _arguments

_arguments.require("torch")

from ._dataset import Dataset  # noqa: E402
from ._tensors import to_tensors  # noqa: E402

__all__ = ["Dataset", "to_tensors"]
