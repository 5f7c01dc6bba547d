"""Throws hostile arrays at the pipeline. It runs as a program, so that Numba can compile with bounds checks."""

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sonarseg_ros import Config, Label, Ping, Pipeline, Pose

FILLS = {
    "speckle": lambda rng, shape: rng.rayleigh(1, shape),
    "zeros": lambda rng, shape: np.zeros(shape),
    "constant": lambda rng, shape: np.full(shape, 7.0),
    "negative": lambda rng, shape: rng.normal(0, 1, shape),
    "missing": lambda rng, shape: np.full(shape, np.nan),
    "spoilt": lambda rng, shape: rng.choice([np.nan, np.inf, -np.inf, 0, 1, 3e38, 1e-44], shape),
    "wild": lambda rng, shape: 10.0 ** rng.uniform(-38, 38, shape),
    "blocks": lambda rng, shape: (
        (10.0 ** rng.integers(-2, 2, (shape[0] // 9 + 1, shape[1] // 9 + 1)))
        .repeat(9, 0)
        .repeat(9, 1)[: shape[0], : shape[1]]
    ),
    "water": lambda rng, shape: (
        rng.rayleigh(1, shape) * np.where(np.arange(shape[1]) < rng.integers(shape[1] + 1), 0.02, 1)
    ),
}
NUMBERS = st.sampled_from([np.nan, np.inf, -1.0, 0.0, 1e-9, 0.03, 0.05, 5.0, 1e30])
BURSTS = st.tuples(
    st.sampled_from(list(FILLS)),
    st.integers(1, 150),
    st.sampled_from([1, 2, 3, 7, 8, 9, 17, 64, 300, 300, 300, 301, 1537, 3100]),
    st.tuples(NUMBERS, NUMBERS, NUMBERS, NUMBERS),
    st.sampled_from(["", "", "flush", "new_line"]),
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(BURSTS, min_size=1, max_size=5),
    st.booleans(),
    st.booleans(),
    st.sampled_from([0.0, 0.5, 1.0]),
    st.sampled_from(["objects", ""]),
    st.sampled_from(["auto", "auto", "amplitude", "decibels"]),
)
def check(bursts, nadir, pooling, sensitivity, model, coding):
    config = Config().updated(
        {"method.pooling": pooling, "method.clutter_test": pooling, "detection.sensitivity": sensitivity}
        | {"detection.model": model, "samples.coding": coding}
    )
    pipeline, rng, blocks, widths = Pipeline(config, nadir=nadir), np.random.default_rng(0), [], []
    for fill, rows, samples, (resolution, first_range, altitude, place), then in bursts:
        image, pose = FILLS[fill](rng, (rows, samples)), Pose(place, 0.0, pitch=altitude)
        blocks += pipeline.push_rows(image, None, resolution, first_range, [altitude] * rows, [pose] * rows)
        blocks += getattr(pipeline, then)() if then else []
        widths += [samples] * rows
    blocks += pipeline.flush()
    assert [block.labels.shape[1] for block in blocks for _ in block.labels] == widths
    for block in blocks:
        assert np.isin(block.labels, list(Label)).all()
        for contact in block.contacts:
            assert 0 <= contact.score <= 1
            assert 0 <= contact.first_ping <= contact.last_ping < len(widths)
            assert 0 <= contact.first_sample <= contact.last_sample < widths[contact.last_ping]

    # Whatever came before, the pipeline must recover.
    image = rng.rayleigh(1, (900, 300)) * np.where(np.arange(300) < 40 * nadir, 0.03, 1)
    image[800:820, 150:165] *= 6
    image[800:820, 165:210] *= 0.1
    blocks = [block for row in image for block in pipeline.push(Ping(row))] + pipeline.flush()
    found = [c for block in blocks for c in block.contacts if abs(c.first_ping - len(widths) - 800) < 9]
    assert found or not pooling or coding == "decibels"


if __name__ == "__main__":
    check()
