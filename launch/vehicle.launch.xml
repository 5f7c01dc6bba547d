<launch>
  <!-- The node beside a running sonar driver. Topics that are not absolute lie in the namespace. -->
  <arg name="port" default="port/ping" description="Port pings, or a topic that carries both sides"/>
  <arg name="starboard" default="starboard/ping" description="Starboard pings"/>
  <arg name="odom" default="odom" description="nav_msgs/Odometry"/>
  <arg name="altitude" default="altitude" description="Range, Float32 or Dvl"/>
  <arg name="depth" default="depth" description="Float32, Float64 or FluidPressure, if the odometry has no z"/>
  <arg name="fix" default="fix" description="sensor_msgs/NavSatFix"/>
  <arg name="namespace" default="/" description="Give each sonar its own"/>
  <arg name="params_file" default="$(find-pkg-share sonarseg_ros)/config/sonarseg.yaml" description="The node's parameters"/>
  <arg name="use_sim_time" default="false" description="Follow /clock"/>
  <arg name="replay" default="false" description="Keep the log apart from those of real dives"/>
  <arg name="record" default="false" description="Record the pings and navigation in a bag"/>
  <arg name="record_directory" default="." description="The folder in which the bag is made"/>
  <arg name="rviz" default="false" description="Open RViz"/>
  <arg name="fixed_frame" default="odom" description="The odometry's frame, for RViz"/>

  <node pkg="sonarseg_ros" exec="sonarseg_node" namespace="$(var namespace)" output="screen"
        respawn="true" respawn_delay="2.0">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="log.replay" value="$(var replay)"/>
    <remap from="port/ping" to="$(var port)"/>
    <remap from="starboard/ping" to="$(var starboard)"/>
    <remap from="odom" to="$(var odom)"/>
    <remap from="altitude" to="$(var altitude)"/>
    <remap from="depth" to="$(var depth)"/>
    <remap from="fix" to="$(var fix)"/>
  </node>

  <executable if="$(var record)" cwd="$(var record_directory)" output="screen" respawn="true" respawn_delay="2.0"
              cmd="ros2 bag record --max-bag-duration 600 --regex ^(.*/)?($(var port)|$(var starboard)|$(var odom)|$(var altitude)|$(var depth)|$(var fix)|/tf|/tf_static)$"/>

  <node if="$(var rviz)" pkg="rviz2" exec="rviz2" namespace="$(var namespace)"
        args="-d $(find-pkg-share sonarseg_ros)/config/sonarseg.rviz -f $(var fixed_frame)">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
