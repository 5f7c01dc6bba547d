"""The georeferenced mosaic."""
