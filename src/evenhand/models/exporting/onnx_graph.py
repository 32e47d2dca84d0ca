"""ONNX nodes as nested calls, and trees as one TreeEnsemble node."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.core import __version__, import_extra
from evenhand.models.additive import Fork, flattened
from evenhand.models.base import UNSEEN_CODE

# Version 5 of the operators for machine learning is the first whose trees give doubles.
_OPSETS = {"": 21, "ai.onnx.ml": 5}
# onnxruntime 1.23 misreads some trees in silence. It refuses this version of the format, which 1.24 takes.
_IR_VERSION = 12
_MACHINE_LEARNING = ("LabelEncoder", "TreeEnsemble")
_AT_MOST, _MEMBER = 0, 6


class OnnxGraph:
    """Each method gives the name of the tensor that it adds. The ``reserved`` names are left to inputs and outputs."""

    def __init__(self, reserved: Sequence[str]) -> None:
        self._onnx = import_extra("onnx", "onnx", "Export to ONNX")
        self._names = (name for number in count() if (name := f"t{number}") not in reserved)
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []

    def input(self, name: str, dtype: type) -> str:
        self._inputs.append(self._described(name, np.dtype(dtype), [1]))
        return name

    def output(self, name: str, tensor: str, dtype: np.dtype[Any], width: Sequence[int] = ()) -> None:
        shaped = self.node("Reshape", tensor, np.array([-1, *width], dtype=np.int64))
        self._nodes.append(self._onnx.helper.make_node("Identity", [shaped], [name]))
        self._outputs.append(self._described(name, dtype, width))

    def node(self, operator: str, *inputs: str | float | NDArray[Any], **attributes: Any) -> str:
        """An input is a tensor's name, or a constant."""
        tensors = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        for key, value in attributes.items():
            if isinstance(value, np.ndarray):
                attributes[key] = self._onnx.numpy_helper.from_array(value)
        name, domain = next(self._names), "ai.onnx.ml" if operator in _MACHINE_LEARNING else ""
        self._nodes.append(self._onnx.helper.make_node(operator, tensors, [name], domain=domain, **attributes))
        return name

    def cast(self, tensor: str, dtype: type) -> str:
        return self.node("Cast", tensor, to=self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def trees(self, matrix: str, trees: Sequence[Fork]) -> str:
        """Their sum. In the ``matrix``, category codes count from 0."""
        roots, forks, leaves, children = [], list[Fork](), list[float](), list[list[int]]()
        for tree in trees:
            own_forks, own_leaves, pairs = flattened(tree)
            children += [[k + len(forks) if k >= 0 else k - len(leaves) for k in pair] for pair in pairs]
            roots.append(len(forks))
            forks += own_forks
            leaves += [leaf.value for leaf in own_leaves]
        ends = np.array(children).T
        places, is_leaf = np.where(ends < 0, -1 - ends, ends).tolist(), (ends < 0).astype(int).tolist()
        # NaN ends each set. An empty set is written as a threshold below every code.
        members = [code - UNSEEN_CODE for fork in forks if fork.codes for code in (*fork.codes, np.nan)]
        return self.node(
            "TreeEnsemble",
            matrix,
            n_targets=1,
            tree_roots=roots,
            nodes_featureids=[fork.column for fork in forks],
            nodes_modes=np.array([_MEMBER if fork.codes else _AT_MOST for fork in forks], dtype=np.uint8),
            nodes_splits=np.array([fork.threshold if fork.codes is None else -1.0 for fork in forks]),
            nodes_missing_value_tracks_true=[int(fork.missing_left) for fork in forks],
            nodes_truenodeids=places[0],
            nodes_trueleafs=is_leaf[0],
            nodes_falsenodeids=places[1],
            nodes_falseleafs=is_leaf[1],
            leaf_targetids=[0] * len(leaves),
            leaf_weights=np.array(leaves, dtype=np.float64),
            membership_values=np.array(members, dtype=np.float64) if members else None,
        )

    def serialized(self, name: str, metadata: dict[str, str]) -> bytes:
        helper = self._onnx.helper
        model = helper.make_model(
            helper.make_graph(self._nodes, name, self._inputs, self._outputs, self._constants),
            opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
            ir_version=_IR_VERSION,
            producer_name="evenhand",
            producer_version=__version__,
        )
        helper.set_model_props(model, metadata)
        return model.SerializeToString()

    def _constant(self, value: float | NDArray[Any]) -> str:
        name, array = next(self._names), value if isinstance(value, np.ndarray) else np.array(value, dtype=np.float64)
        self._constants.append(self._onnx.numpy_helper.from_array(array, name))
        return name

    def _described(self, name: str, dtype: np.dtype[Any], width: Sequence[int]) -> Any:
        helper = self._onnx.helper
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), ["N", *width])
