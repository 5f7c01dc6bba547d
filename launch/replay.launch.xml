<launch>
  <!-- A bag played to the node. The arguments of vehicle.launch.xml, such as port and rviz, work here too. -->
  <arg name="bag" description="The bag's folder"/>
  <arg name="rate" default="1.0" description="Times the recorded pace"/>
  <arg name="loop" default="false" description="Start over at the end"/>
  <arg name="delay" default="5.0" description="Seconds for the node to start"/>

  <include file="$(find-pkg-share sonarseg_ros)/launch/vehicle.launch.xml">
    <arg name="replay" value="true"/>
  </include>

  <executable unless="$(var loop)" output="screen"
              cmd="ros2 bag play $(var bag) --clock 40 --rate $(var rate) --delay $(var delay)"/>
  <executable if="$(var loop)" output="screen"
              cmd="ros2 bag play $(var bag) --clock 40 --rate $(var rate) --delay $(var delay) --loop"/>
</launch>
