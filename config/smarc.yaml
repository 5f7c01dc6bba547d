# smarc_msgs/Sidescan. One topic carries both sides: give it as `port`.
/**:
  ros__parameters:
    input:
      sound_speed: 1500.0   # The message gives a travel time only. Fresh or brackish water is slower.
      smarc_one_way: false  # Set this if contacts come out at half their true range.
      # range: 100.0        # The simulator sends no travel time. Give its range for a side here.
    navigation:
      north: utm            # The odometry lies on the UTM grid.
