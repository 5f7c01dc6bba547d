"""Triton's eXtended Triton Format."""
