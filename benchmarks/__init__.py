"""Measurements of accuracy and speed. Run each from the top of the checkout: `python -m benchmarks.NAME`."""
