"""The algorithm, a file to a stage. No ROS and no files."""
