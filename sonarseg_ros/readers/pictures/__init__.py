"""Waterfalls that hold nothing but samples."""
