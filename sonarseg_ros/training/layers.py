"""What the terrain networks are built from."""

import torch
from torch import Tensor, nn


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def twice(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(convolution(inputs, outputs), convolution(outputs, outputs))


def separable(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    depthwise = nn.Conv2d(inputs, inputs, kernel, padding=kernel // 2, groups=inputs, bias=False)
    return nn.Sequential(depthwise, convolution(inputs, outputs, 1))


def halve() -> nn.Module:
    return nn.MaxPool2d(2, ceil_mode=True)


class Excitation(nn.Module):
    """Squeeze-and-excitation: weighs each channel by what the whole window holds."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weigh = nn.Sequential(
            nn.Conv2d(width, width // 4, 1), nn.ReLU(), nn.Conv2d(width // 4, width, 1), nn.Sigmoid()
        )

    def forward(self, x: Tensor) -> Tensor:
        return x * self.weigh(x.mean((2, 3), keepdim=True))


class Residual(nn.Module):
    """Two 3 x 3 convolutions and a shortcut, named as in ResNet so that its weights load."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1, self.bn1, _ = convolution(inputs, outputs, 3, stride)
        self.conv2, self.bn2, _ = convolution(outputs, outputs)
        self.downsample = convolution(inputs, outputs, 1, stride)[:2] if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_())) + self.downsample(x)).relu_()


class WideResidual(nn.Module):
    """A wide depthwise kernel, a mix of channels and squeeze-and-excitation, added to the input."""

    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        self.change = nn.Sequential(
            separable(width, 2 * width, kernel), convolution(2 * width, width, 1)[:2], Excitation(width)
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + self.change(x)


class Up(nn.Module):
    """Doubles the size by transposed convolution, joins the encoder's features of that size, and mixes them."""

    def __init__(self, inputs: int, outputs: int, mix: nn.Module) -> None:
        super().__init__()
        self.enlarge = nn.ConvTranspose2d(inputs, outputs, 2, 2)
        self.mix = mix

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        # The encoders round odd sizes up, so cropping makes any size work.
        return self.mix(torch.cat([self.enlarge(x)[:, :, : skip.shape[2], : skip.shape[3]], skip], 1))
