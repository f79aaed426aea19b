"""Hcore-Init: redrawing a network's weights from the hypercores of those that it has learnt."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from ._calls import Call, callback
from ._native import CData, array_at, lib, view
from ._structs import Struct, check_names, read
from .errors import InputError
from .options import HcoreOptions, RedrawOptions

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True, eq=False)
class Redrawn:
    """The core numbers are of the old weights: one for each output or, in a convolution, filter."""

    name: str
    is_convolution: bool  # filters whose windows do not overlap count as a dense layer
    deviation: float  # of the new weights about their means
    positive: NDArray[np.double] = field(repr=False)
    negative: NDArray[np.double] = field(repr=False)


def hcore_redraw(
    name: str,
    weights: NDArray[np.float32],
    stride: int | tuple[int, int] = 1,
    **options: Unpack[HcoreOptions],
) -> Redrawn | None:
    """Redraws one layer in place: [outputs, inputs], or [outputs, inputs, height, width]. Its name
    and the seed decide the draw. None if the layer is outside the scope. Zero its bias yourself."""
    check_names(options, HcoreOptions)
    if weights.dtype != np.float32 or weights.ndim not in (2, 4) or not weights.flags.carray:
        raise InputError(f"{name}: give a writable, contiguous float32 array of 2 or 4 axes")
    layer = Struct("pith_layer", name=name, weights=view("float", weights))
    sizes = layer.pointer
    sizes.outputs, sizes.inputs, sizes.height, sizes.width = (*weights.shape, 1, 1)[:4]
    sizes.stride_down, sizes.stride_across = np.broadcast_to(stride, 2).tolist()
    found: list[Redrawn] = []

    def keep(_user: CData, tensor: CData) -> None:
        if not tensor.kept:
            positive = array_at(tensor.positive, np.double, tensor.count)
            negative = array_at(tensor.negative, np.double, tensor.count)
            found.append(read(Redrawn, tensor[0], positive=positive, negative=negative))

    call, method = Call(options), Struct("pith_redraw_options").fill(RedrawOptions, options)
    on_tensor = callback("pith_tensor_callback", keep)
    call.run(lib.pith_hcore_layer, layer, method, call.runtime, on_tensor)
    return found[0] if found else None


class _Layer(NamedTuple):
    name: str
    weight: Any
    bias: Any
    stride: tuple[int, int]


def _layers_of(network: "torch.nn.Module") -> Iterator[_Layer]:
    from torch import nn

    embeddings = nn.Embedding | nn.EmbeddingBag
    taken = {id(module.weight) for module in network.modules() if isinstance(module, embeddings)}
    for path, module in network.named_modules():
        if not isinstance(module, nn.Linear | nn.Conv1d | nn.Conv2d | nn.MultiheadAttention):
            continue
        bias = module.in_proj_bias if isinstance(module, nn.MultiheadAttention) else module.bias
        steps: list[int] = [1, *getattr(module, "stride", [1])]
        for name, weight in module.named_parameters(path, recurse=False):
            if name.endswith("weight") and weight.requires_grad and id(weight) not in taken:
                taken.add(id(weight))
                yield _Layer(name, weight, bias, (steps[-2], steps[-1]))


def hcore_init(network: "torch.nn.Module", **options: Unpack[HcoreOptions]) -> list[Redrawn]:
    """Redraws a briefly trained PyTorch module in place, and zeroes those layers' biases. Make a
    new optimiser afterwards. After an exception, the module is as it was.

    It takes Linear, Conv1d, Conv2d and MultiheadAttention, in any type and on any device. Weights
    that are frozen, parametrised or tied to an embedding stay.
    """
    import torch

    if not isinstance(network, torch.nn.Module):
        raise TypeError(f"give the torch.nn.Module itself, not its {type(network).__name__}")
    drawn = []
    for layer in _layers_of(network):
        values = layer.weight.detach().to("cpu", torch.float32).numpy().copy()
        filters = values[:, :, None] if values.ndim == 3 else values
        if redrawn := hcore_redraw(layer.name, filters, layer.stride, **options):
            drawn.append((layer, values, redrawn))
    if not drawn:
        raise InputError("the module has no trainable dense layer or convolution in the scope")
    with torch.no_grad():
        for layer, values, _ in drawn:
            layer.weight.copy_(torch.from_numpy(values))
            if layer.bias is not None and layer.bias.requires_grad:
                layer.bias.zero_()
    return [redrawn for *_, redrawn in drawn]
