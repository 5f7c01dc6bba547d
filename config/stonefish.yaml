# The Stonefish simulator. Give the sensor's `image` topic, not its `display`, as `port`: it carries both sides.
/**:
  ros__parameters:
    input:
      range: 100.0       # The image carries no range. Change this to the sensor's range_max.
      first_range: 1.0   # And this to its range_min, at which the image starts.
      image_sides: both
    navigation:
      frame: ned
