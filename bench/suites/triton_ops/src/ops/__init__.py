from .pointwise import add_relu, gelu, root, swiglu
from .rows import layer_norm, rms_norm, row_sum, softmax

__all__ = ["add_relu", "gelu", "layer_norm", "rms_norm", "root", "row_sum", "softmax", "swiglu"]
