<launch>
  <!-- A simulated survey, or a recording, played to the node. The arguments of vehicle.launch.xml work here too. -->
  <arg name="recording" default="" description="Anything that `sonarseg process` reads; empty simulates a survey"/>
  <arg name="rate" default="30" description="Pings a second; 0 keeps the recorded pace"/>
  <arg name="rviz" default="$(eval '__import__(&quot;shutil&quot;).which(&quot;rviz2&quot;) is not None')"
       description="Open RViz; by default, if it is installed"/>

  <include file="$(find-pkg-share sonarseg_ros)/launch/vehicle.launch.xml">
    <arg name="replay" value="true"/>
  </include>

  <node pkg="sonarseg_ros" exec="sonarseg_player" namespace="$(var namespace)" output="screen">
    <param name="recording" value="$(var recording)" type="str"/>
    <param name="rate" value="$(var rate)"/>
    <param name="pings" value="2400"/>
    <param name="legs" value="3"/>
    <remap from="port/ping" to="$(var port)"/>
    <remap from="starboard/ping" to="$(var starboard)"/>
    <remap from="odom" to="$(var odom)"/>
    <remap from="altitude" to="$(var altitude)"/>
    <remap from="fix" to="$(var fix)"/>
  </node>
</launch>
