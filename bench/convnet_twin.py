"""Pith's convolutional networks and MLPs, in PyTorch. It loads their model.safetensors as it is."""

import torch
from torch import nn
from torch.nn import functional


class ConvnetTwin(nn.Module):
    def __init__(
        self, filters: list[int], widths: list[int], classes: int, channels: int = 3, side: int = 32
    ) -> None:
        super().__init__()
        self.convolutions, self.dense = [], []
        for number, outputs in enumerate(filters, 1):
            self.convolutions.append(nn.Conv2d(channels, outputs, 5))
            self.add_module(f"conv{number}", self.convolutions[-1])
            channels, side = outputs, (side - 4) // 2
        features = channels * side * side
        for number, outputs in enumerate(widths, 1):
            self.dense.append(nn.Linear(features, outputs))
            self.add_module(f"fc{number}", self.dense[-1])
            features = outputs
        self.head = nn.Linear(features, classes)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """`x` is NCHW, from -1 to 1."""
        for convolution in self.convolutions:
            x = torch.tanh(functional.max_pool2d(convolution(x), 2))
        x = x.flatten(1)
        for layer in self.dense:
            x = functional.relu(layer(x))
        logits: torch.Tensor = self.head(x)
        return logits
