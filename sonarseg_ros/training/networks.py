"""The network family: a 3 x 3 encoder, a wide-kernel encoder with squeeze-and-excitation, and a decoder."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from torch import Tensor, nn

from sonarseg_ros.cnn.preprocessing import CHANNELS
from sonarseg_ros.training.comparison import Fcn, PspNet
from sonarseg_ros.training.layers import Excitation, Residual, Up, WideResidual, convolution, halve, separable, twice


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


AnyNetwork = Network | Fcn | PspNet
NETWORKS: dict[str, Callable[[int, int], AnyNetwork]] = {
    "onboard": onboard,
    "paper": paper,
    "tiny": tiny,
    "unet": unet,
    "fcn": Fcn,
    "pspnet": PspNet,
}
