"""Recordings in: XTF, bags, pictures and arrays, whole or damaged."""
