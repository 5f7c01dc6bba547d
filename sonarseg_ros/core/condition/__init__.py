"""Samples of any length, coding and gain to steady cells."""
