"""The networks of both papers. Each is a `Sequential` whose last layer turns features into class scores."""

import torch
from torch import nn

from helpers.errors import InputError

IMAGE_NETWORKS = {"resnet18": "resnet18", "mobilenet": "mobilenet_v3_small", "shufflenet": "shufflenet_v2_x0_5"}
SEQUENCE_NETWORKS = ("cnn-lstm", "cnn", "lstm")
KNEE = 0.02
"""The standardised level at which the activation turns from linear to logarithmic."""


class RandomShift(nn.Module):
    """While training, rotate each folded window (batch, steps, width) in time, since its start is arbitrary.

    Without this, a network learns a few hundred windows by heart. A matrix of one row holds statistics, and stays.
    """

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if not self.training or x.shape[1] == 1:
            return x
        return x.flatten(1).roll(int(torch.randint(x[0].numel(), ())), 1).view(x.shape)


class RowConvolution(nn.Module):
    """Paper B's equations 2 and 3 along each row: (batch, steps, width) -> (batch, steps, `n_features`).

    Max pooling leaves `cells` values of each kernel in a row, whatever its width. The paper names no activation.
    Ours is logarithmic, because vibration levels span decades: the difference between two kernels' outputs then tells
    the frequency, at any level.
    """

    def __init__(self, width: int, *, kernels: int = 10, size: int = 3, cells: int = 8) -> None:
        super().__init__()
        self.cells = min(cells, width)
        self.n_features = kernels * self.cells
        self.convolution = nn.Conv2d(1, kernels, (1, size), padding=(0, size // 2), bias=False)
        self.norm = nn.BatchNorm2d(kernels)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        maps = self.convolution(x[:, None].contiguous(memory_format=torch.channels_last))
        # The activation only rises, so pooling may come first and leave it a fraction of the values.
        pooled = nn.functional.adaptive_max_pool2d(maps, (x.shape[1], self.cells))
        return self.norm(torch.asinh(pooled / KNEE)).permute(0, 2, 3, 1).flatten(2)


class Recurrent(nn.Module):
    """Stacked LSTM layers (paper B's equations 6 to 10): (batch, steps, width) -> the last hidden state."""

    def __init__(self, width: int, *, units: int = 128, layers: int = 2, dropout: float = 0.2) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, units, layers, batch_first=True, dropout=dropout if layers > 1 else 0.0)
        for name, bias in self.lstm.named_parameters():
            if name.startswith("bias_ih"):  # Forget gates start open, or early rows would hardly reach the output.
                nn.init.ones_(bias[units : 2 * units])

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.lstm(x)[0][:, -1]


def cnn_lstm(
    shape: tuple[int, ...], n_classes: int, *, kernels: int = 10, size: int = 3, units: int = 128, layers: int = 2
) -> nn.Sequential:
    """Paper B's network for matrices of `shape` (steps, width). The defaults are the paper's."""
    rows = RowConvolution(shape[1], kernels=kernels, size=size)
    memory = Recurrent(rows.n_features, units=units, layers=layers)
    return nn.Sequential(RandomShift(), rows, memory, nn.Linear(units, n_classes))


def build(name: str, shape: tuple[int, ...], n_classes: int, *, pretrained: bool = False) -> nn.Sequential:
    """A network for inputs of `shape`: (3, height, width) for an image network, else (steps, width).

    "cnn" and "lstm" are the halves of "cnn-lstm"; in "cnn" a dense layer of 128 takes the LSTM's place. `pretrained`
    starts an image network from torchvision's ImageNet weights, which it downloads once.
    """
    if name in IMAGE_NETWORKS:
        if len(shape) != 3 or shape[0] != 3:
            raise InputError(f"{name} takes images of shape (3, height, width), not {shape}.")
        return _image_network(name, n_classes, pretrained)
    if name not in SEQUENCE_NETWORKS:
        raise InputError(f"There is no network {name!r}. Choose from {[*IMAGE_NETWORKS, *SEQUENCE_NETWORKS]}.")
    if len(shape) != 2:
        raise InputError(f"{name} takes matrices of shape (steps, width), not {shape}. Fold the windows first.")
    if pretrained:
        raise InputError(f"There are no pretrained weights for {name}. Leave pretrained off.")
    if name == "cnn-lstm":
        return cnn_lstm(shape, n_classes)
    if name == "lstm":
        return nn.Sequential(RandomShift(), Recurrent(shape[1]), nn.Linear(128, n_classes))
    rows = RowConvolution(shape[1])
    dense = nn.Linear(shape[0] * rows.n_features, 128)
    return nn.Sequential(
        RandomShift(), rows, nn.Flatten(), dense, nn.ReLU(), nn.Dropout(0.2), nn.Linear(128, n_classes)
    )


def _image_network(name: str, n_classes: int, pretrained: bool) -> nn.Sequential:
    from torchvision.models import get_model  # Seconds to import, and paper B does not need it.

    body = get_model(IMAGE_NETWORKS[name], weights="DEFAULT" if pretrained else None)
    if name == "mobilenet":
        n_features = body.classifier.pop(-1).in_features
    else:
        n_features, body.fc = body.fc.in_features, nn.Identity()
    return nn.Sequential(body, nn.Linear(n_features, n_classes))
