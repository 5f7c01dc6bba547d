"""ROS messages to and from core types. Nothing here imports rclpy: rclpy and rosbags objects are served alike."""
