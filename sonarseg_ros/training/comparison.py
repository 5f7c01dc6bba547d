"""FCN and PSPNet, which the second paper compares its network with. They have no wide kernel."""

import torch
from torch import Tensor, nn

from sonarseg_ros.cnn.preprocessing import CHANNELS
from sonarseg_ros.training.layers import convolution, halve


def _enlarged(x: Tensor, like: Tensor) -> Tensor:
    return nn.functional.interpolate(x, like.shape[2:], mode="bilinear")


class Fcn(nn.Module):
    """FCN-8s (Long et al.) on the convolutions of VGG-16, without its two fully connected layers."""

    def __init__(self, classes: int, kernel: int = 3) -> None:
        super().__init__()
        self.stages, inputs = nn.ModuleList(), CHANNELS
        for width, depth in (64, 2), (128, 2), (256, 3), (512, 3), (512, 3):
            layers = (convolution(width if layer else inputs, width) for layer in range(depth))
            self.stages.append(nn.Sequential(*layers, halve()))
            inputs = width
        self.fine, self.middle, self.head = (nn.Conv2d(width, classes, 1) for width in (256, 512, 512))

    def forward(self, features: Tensor) -> Tensor:
        x = features
        fine, middle, coarse = [x := stage(x) for stage in self.stages][2:]
        scores = self.middle(middle) + _enlarged(self.head(coarse), middle)
        return _enlarged(self.fine(fine) + _enlarged(scores, fine), features)


class _Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int, dilation: int) -> None:
        super().__init__()
        middle = convolution(width, width)
        middle[0] = nn.Conv2d(width, width, 3, stride, dilation, dilation, bias=False)
        self.change = nn.Sequential(convolution(inputs, width, 1), middle, convolution(width, 4 * width, 1)[:2])
        self.shortcut = nn.Identity() if inputs == 4 * width else convolution(inputs, 4 * width, 1, stride)[:2]

    def forward(self, x: Tensor) -> Tensor:
        return (self.change(x) + self.shortcut(x)).relu()


def _means(length: int, bins: int, like: Tensor) -> Tensor:
    """The matrix that averages into bins. Adaptive pooling does the same, but cannot be exported for any size."""
    cells, starts = torch.arange(length).to(like), torch.arange(bins).to(like)[:, None]
    inside = (((cells + 1) * bins > starts * length) & (cells * bins < (starts + 1) * length)).to(like)
    return inside / inside.sum(1, keepdim=True)


class PspNet(nn.Module):
    """Zhao et al., on a dilated ResNet-50, without the auxiliary loss."""

    BINS = 1, 2, 3, 6

    def __init__(self, classes: int, kernel: int = 3) -> None:
        super().__init__()
        self.encoder, inputs = nn.Sequential(convolution(CHANNELS, 64, 7, 2), nn.MaxPool2d(3, 2, 1)), 64
        for width, depth, stride, dilation in (64, 3, 1, 1), (128, 4, 2, 1), (256, 6, 1, 2), (512, 3, 1, 4):
            for block in range(depth):
                self.encoder.append(_Bottleneck(inputs, width, 1 if block else stride, dilation))
                inputs = 4 * width
        self.pyramid = nn.ModuleList(convolution(inputs, 512, 1) for _ in self.BINS)
        self.mix, self.head = convolution(2 * inputs, 512), nn.Conv2d(512, classes, 1)

    def forward(self, features: Tensor) -> Tensor:
        x = self.encoder(features)
        pooled = (_means(x.shape[2], bins, x) @ x @ _means(x.shape[3], bins, x).T for bins in self.BINS)
        levels = [_enlarged(level(one), x) for level, one in zip(self.pyramid, pooled, strict=True)]
        return _enlarged(self.head(self.mix(torch.cat([x, *levels], 1))), features)
