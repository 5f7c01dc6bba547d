# The defaults that are most often changed. Copy this file and pass it as params_file.
# docs/parameters.md lists the rest. `sonarseg process --params-file` reads the same file.
# ROS refuses a list that mixes whole and real numbers: write [0.0, 0.0, -0.5], not [0, 0, -0.5].
/**:
  ros__parameters:
    detection:
      sensitivity: 0.5           # Higher finds fainter objects, and makes more false contacts.
      model: objects             # "" is RGLT alone, with no ONNX Runtime.
    mounting:
      position: [0.0, 0.0, 0.0]  # Metres forward, left and up from the odometry's body frame.
      separation: 0.0            # Metres between the transducers.
    input:
      range: 0.0                 # Metres a side. Needed only if the pings carry no range.
    cnn:
      model: ""                  # "terrain" turns the CNN on.
    # datum: [43.5, 7.5]         # Latitude and longitude of the odometry's origin, if there is no fix topic.
