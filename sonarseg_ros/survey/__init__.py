"""A survey line as the node and the command line both follow it. There is no ROS in here."""
