"""The network family: a 3 x 3 encoder, a wide-kernel encoder with squeeze-and-excitation, and a decoder."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from sonarseg_ros.cnn.preprocessing import CHANNELS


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


class Network(nn.Module):
    """`context` reads the input beside the `detail` stages or, if `shared`, carries on from the last of them."""

    def __init__(
        self, detail: Sequence[nn.Module], context: nn.Module, decoder: Sequence[Up], head: nn.Conv2d, shared: bool
    ) -> None:
        super().__init__()
        self.detail, self.context, self.decoder = nn.ModuleList(detail), context, nn.ModuleList(decoder)
        self.head, self.shared = head, shared

    def forward(self, features: Tensor) -> Tensor:
        skips = [features]
        for stage in self.detail:
            skips.append(stage(skips[-1]))
        x = self.context(skips[-1] if self.shared else features)
        for up in self.decoder:
            x = up(x, skips.pop())
        return self.head(x)


def _plain_encoder(widths: Sequence[int]) -> list[nn.Module]:
    return [twice(CHANNELS, widths[0]), *(nn.Sequential(halve(), twice(*step)) for step in pairwise(widths))]


def _plain_decoder(inputs: int, widths: Sequence[int]) -> list[Up]:
    return [Up(deep, width, twice(2 * width, width)) for deep, width in pairwise([inputs, *reversed(widths)])]


def paper(classes: int, kernel: int = 7) -> Network:
    """Yang et al., as their text describes it: two separate encoders of four levels."""
    widths = (32, 64, 128, 256)
    levels = (
        nn.Sequential(separable(inputs, width, kernel), separable(width, width, kernel), Excitation(width), halve())
        for inputs, width in pairwise([CHANNELS, *widths])
    )
    decoder = _plain_decoder(widths[-1], widths)
    return Network(_plain_encoder(widths), nn.Sequential(*levels), decoder, nn.Conv2d(32, classes, 1), shared=False)


def onboard(classes: int, kernel: int = 7) -> Network:
    """The encoders share their fine levels, where the cost lies, and the scores come at half the input's size."""
    detail = [
        convolution(CHANNELS, 64, 7, 2),
        nn.Sequential(nn.MaxPool2d(3, 2, 1), Residual(64, 64)),
        nn.Sequential(Residual(64, 128, 2), Residual(128, 128)),
    ]
    context = nn.Sequential(halve(), convolution(128, 160, 1), *(WideResidual(160, kernel) for _ in range(3)))
    decoder = [
        Up(160, 64, nn.Sequential(convolution(192, 80, 1), WideResidual(80, kernel))),
        Up(80, 32, nn.Sequential(convolution(96, 40, 1), separable(40, 40, 5))),
        Up(40, 16, nn.Sequential(convolution(80, 16, 1), separable(16, 16, 3))),
    ]
    return Network(detail, context, decoder, nn.Conv2d(16, classes, 1), shared=True)


def tiny(classes: int, kernel: int = 7) -> Network:
    """For trying a data set in seconds."""
    detail = [convolution(CHANNELS, 16, 3, 2), convolution(16, 32, 3, 2)]
    context = nn.Sequential(halve(), WideResidual(32, kernel))
    decoder = [Up(32, 16, convolution(48, 24, 1)), Up(24, 16, convolution(32, 16, 1))]
    return Network(detail, context, decoder, nn.Conv2d(16, classes, 1), shared=True)


def unet(classes: int, kernel: int = 3) -> Network:
    """Ronneberger et al., with padding and batch normalisation, for comparison. It has no wide kernel."""
    widths = (64, 128, 256, 512)
    context = nn.Sequential(halve(), twice(512, 1024))
    return Network(_plain_encoder(widths), context, _plain_decoder(1024, widths), nn.Conv2d(64, classes, 1), True)


NETWORKS: dict[str, Callable[[int, int], Network]] = {"onboard": onboard, "paper": paper, "tiny": tiny, "unet": unet}
