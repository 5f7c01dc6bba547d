"""Recordings in; labels, contacts, mosaic and report out."""
