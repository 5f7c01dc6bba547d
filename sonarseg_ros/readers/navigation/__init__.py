"""Recorded and corrected tracks, and the mending of their flaws."""
