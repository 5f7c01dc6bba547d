"""Stands in for the ROS 2 package of this name, which the PyPI wheels lack."""
