"""The layouts of the messages in use that are not among ROS 2's common interfaces.

Bags that carry no declarations are read with these, and the PyPI environment builds its message packages from them.
"""

_HEADER = "std_msgs/Header header"
_DTYPES = ["UINT8", "INT8", "UINT16", "INT16", "UINT32", "INT32", "UINT64", "INT64", "FLOAT32", "FLOAT64"]
_OMNISCAN_LEVELS = (
    "uint16 gain_index num_results sos_dmps; uint8 channel_number; float32 pulse_duration_sec analog_gain "
    "max_pwr_db min_pwr_db transducer_heading_deg vehicle_heading_deg"
)

# Fields in wire order: a type, then each field of that type.
_LAYOUTS = {
    "marine_acoustic_msgs/msg/RawSonarImage": f"{_HEADER}; marine_acoustic_msgs/PingInfo ping_info; "
    "float32 sample_rate; uint32 samples_per_beam sample0; float32[] tx_delays tx_angles rx_angles; "
    "marine_acoustic_msgs/SonarImageData image",
    "marine_acoustic_msgs/msg/PingInfo": "float32 frequency sound_speed; float32[] tx_beamwidths rx_beamwidths",
    "marine_acoustic_msgs/msg/SonarImageData": "uint32 "
    + " ".join(f"DTYPE_{name}={code}" for code, name in enumerate(_DTYPES))
    + "; bool is_bigendian; uint32 dtype beam_count; uint8[] data",
    "marine_acoustic_msgs/msg/Dvl": "uint8 DVL_MODE_BOTTOM=1 DVL_MODE_WATER=2 DVL_TYPE_PISTON=0 "
    f"DVL_TYPE_PHASED_ARRAY=1; {_HEADER}; uint8 velocity_mode dvl_type; geometry_msgs/Vector3 velocity; "
    "float64[9] velocity_covar; float64 altitude course_gnd speed_gnd; uint8 num_good_beams; float32 sound_speed; "
    "bool beam_ranges_valid beam_velocities_valid; geometry_msgs/Vector3[4] beam_unit_vec; float64[4] range; "
    "float32[4] range_covar beam_quality beam_velocity beam_velocity_covar",
    "vision_msgs/msg/Detection2DArray": f"{_HEADER}; vision_msgs/Detection2D[] detections",
    "vision_msgs/msg/Detection3DArray": f"{_HEADER}; vision_msgs/Detection3D[] detections",
    "vision_msgs/msg/Detection2D": f"{_HEADER}; vision_msgs/ObjectHypothesisWithPose[] results; "
    "vision_msgs/BoundingBox2D bbox; string id",
    "vision_msgs/msg/Detection3D": f"{_HEADER}; vision_msgs/ObjectHypothesisWithPose[] results; "
    "vision_msgs/BoundingBox3D bbox; string id",
    "vision_msgs/msg/BoundingBox2D": "vision_msgs/Pose2D center; float64 size_x size_y",
    "vision_msgs/msg/BoundingBox3D": "geometry_msgs/Pose center; geometry_msgs/Vector3 size",
    "vision_msgs/msg/Pose2D": "vision_msgs/Point2D position; float64 theta",
    "vision_msgs/msg/Point2D": "float64 x y",
    "vision_msgs/msg/ObjectHypothesisWithPose": "vision_msgs/ObjectHypothesis hypothesis; "
    "geometry_msgs/PoseWithCovariance pose",
    "vision_msgs/msg/ObjectHypothesis": "string class_id; float64 score",
    "vision_msgs/msg/LabelInfo": f"{_HEADER}; vision_msgs/VisionClass[] class_map; float32 threshold",
    "vision_msgs/msg/VisionClass": "uint16 class_id; string class_name",
    "tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms",
    "smarc_msgs/msg/Sidescan": f"{_HEADER}; uint8 type; uint32 time; uint8 frequency_id; int16 gain; "
    "uint16 decimation; float32 max_duration; uint8[] port_channel starboard_channel port_channel_angle_high "
    "port_channel_angle_low starboard_channel_angle_high starboard_channel_angle_low extra_channel",
    "omniscan_sidescan_msgs/msg/SonarProfile": f"{_HEADER}; uint64 configuration_generation; "
    f"uint32 ping_number timestamp_ms start_mm length_mm ping_hz; {_OMNISCAN_LEVELS}; "
    "uint16[<=1200] pwr_data; float32[<=1200] scaled_data",
    "blueboat_interfaces/msg/OmniscanProfile": f"{_HEADER}; string side; "
    f"uint32 ping_number start_mm length_mm timestamp_ms ping_hz; {_OMNISCAN_LEVELS}; uint16[] pwr_results",
}


def _msg_text(layout: str) -> str:
    runs = (run.split() for run in layout.split(";"))
    return "".join(f"{kind} {name}\n" for kind, *names in runs for name in names)


DECLARATIONS = {name: _msg_text(layout) for name, layout in _LAYOUTS.items()}
"""The text of a .msg file for each type name."""
