# EdgeTech, through rolker/edgetech_sonar. Run one node, in a namespace of its own, for each frequency.
/**:
  ros__parameters:
    input:
      range: 75.0          # The driver sends no sample rate. Change this to the range that the sonar is set to.
    output:
      sensor_frame: sonar  # Nor does it name a frame.
