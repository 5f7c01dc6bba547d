"""The size of a network and the arithmetic that it needs."""

from copy import deepcopy

import torch
from torch.utils.flop_counter import FlopCounterMode

from sonarseg_ros.cnn.preprocessing import CHANNELS, Grid

PINGS = 864


def count_parameters(network: torch.nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def count_flops(network: torch.nn.Module, grid: Grid) -> int:
    """Of the convolutions in one pass over `PINGS` pings. A multiplication and its addition count as two."""
    features = torch.zeros(1, CHANNELS, PINGS // grid.pings_per_row, grid.columns, device="meta")
    with FlopCounterMode(display=False) as counter:
        deepcopy(network).to("meta").eval()(features)
    return counter.get_total_flops()
