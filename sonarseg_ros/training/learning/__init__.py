"""Adapting the detector to the verdicts of a review."""
