"""Plain scenes drawn sample by sample, so that each test's truth can be read off its own lines."""

import numpy as np

from sonarseg_ros import Pipeline

WATER = 80


def seabed(pings=400, samples=700, water=WATER, seed=0):
    """Single-look speckle behind a transmit pulse and a water column, fading with range."""
    image = np.random.default_rng(seed).rayleigh(1.0, (pings, samples)).astype(np.float32)
    image *= np.exp(-np.linspace(0, 1, samples, dtype=np.float32))
    image[:, :water] *= 0.04
    image[:, : min(water, 5)] = 8
    return image


def plant(image, ping, sample, pings=14, width=10, shadow=40):
    """An object with its shadow. Returns its box, inclusive."""
    image[ping : ping + pings, sample : sample + width] *= 5
    image[ping : ping + pings, sample + width : sample + width + shadow] *= 0.1
    return ping, ping + pings - 1, sample, sample + width + shadow - 1


def box(contact):
    return contact.first_ping, contact.last_ping, contact.first_sample, contact.last_sample


def near(found, wanted, slack=7):
    return len(found) == len(wanted) and all(
        np.abs(np.subtract(box(c), w)).max() <= slack for c, w in zip(found, wanted, strict=True)
    )


def run(image, pipeline=None, **rows):
    pipeline = pipeline or Pipeline()
    return pipeline.push_rows(image, **rows) + pipeline.flush()


def labels_of(blocks):
    return np.vstack([block.labels for block in blocks])


def contacts_of(blocks):
    return [contact for block in blocks for contact in block.contacts]
