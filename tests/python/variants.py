"""The corpus as it would be if exported at a later opset, or at real widths."""

import numpy as np
import onnx
import onnx.inliner
import onnx.version_converter
from onnx import helper, numpy_helper

import harness


def raised(model, opset):
    """By ONNX's own converter, so that the test does not rest on Rewire's."""
    model = onnx.version_converter.convert_version(
        onnx.inliner.inline_local_functions(model), opset
    )
    model.ir_version = helper.find_min_ir_version_for([helper.make_opsetid("", opset)])
    return model


# In the corpus, a smaller size counts heads, taps or axes, and one this large or larger is a width.
# Widths are sums of one another and multiples by counts, so they still fit once all are multiplied.
NARROWEST = 8
LARGEST = 10_000


def is_width(size):
    return (abs(size) >= NARROWEST) & (abs(size) < LARGEST)


class Widener:
    def __init__(self, factor):
        self.factor = factor
        self.random = np.random.default_rng(factor)

    def size(self, size):
        return size * self.factor if is_width(size) else size

    def stretch(self, array, axes):
        for axis in axes:
            array = np.repeat(array, self.factor, axis)
        return array

    def constant(self, array):
        """Sizes are multiplied, tables and masks stretched, and weights drawn again."""
        axes = [axis for axis, size in enumerate(array.shape) if is_width(size)]
        if array.dtype == np.int64 and array.ndim <= 1 and not axes:
            return np.where(is_width(array), array * self.factor, array)
        if not axes or len(np.unique(array)) < min(100, 0.9 * array.size):
            return self.stretch(array, axes)
        drawn = self.random.choice(array.ravel(), [self.size(size) for size in array.shape])
        # Longer sums of products keep their spread.
        gain = self.factor**-0.5 if len(axes) > 1 and array.dtype.kind == "f" else 1
        return drawn * array.dtype.type(gain)

    def tensor(self, tensor):
        array = self.constant(numpy_helper.to_array(tensor))
        tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))

    def graph(self, graph):
        del graph.value_info[:]
        for value in (*graph.input, *graph.output):
            for dim in value.type.tensor_type.shape.dim:
                if dim.HasField("dim_value"):
                    dim.dim_value = self.size(dim.dim_value)
        for tensor in graph.initializer:
            self.tensor(tensor)
        for attribute in (attribute for node in graph.node for attribute in node.attribute):
            if attribute.name == "value":
                self.tensor(attribute.t)
            elif attribute.name in ("value_int", "group"):
                attribute.i = self.size(attribute.i)
            elif attribute.name in ("value_ints", "split"):
                attribute.ints[:] = [self.size(size) for size in attribute.ints]

    def feed(self, feed, inputs):
        def widths(value):
            dims = value.type.tensor_type.shape.dim
            return [axis for axis, dim in enumerate(dims) if is_width(dim.dim_value)]

        return {value.name: self.stretch(feed[value.name], widths(value)) for value in inputs}


def widened(case, factor):
    """The model and its feeds, with every width multiplied. It no longer means what it did."""
    widener = Widener(factor)
    model = onnx.inliner.inline_local_functions(case.model())
    feeds = [widener.feed(feed, model.graph.input) for feed in case.feeds()]
    for graph in harness.graphs(model.graph):
        widener.graph(graph)
    return model, feeds
