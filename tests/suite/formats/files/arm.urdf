<?xml version="1.0"?>
<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="red"><color rgba="1 0 0 1"/></material>
  <link name="world"/>
  <link name="base">
    <visual>
      <origin xyz="0 0 0.1"/>
      <geometry><box size="0.6 0.4 0.2"/></geometry>
      <material name="red"/>
    </visual>
    <collision><geometry><sphere radius="9"/></geometry></collision>
  </link>
  <link name="boom">
    <visual>
      <origin xyz="0.5 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.05" length="1"/></geometry>
      <material name="blue"><color rgba="0 0 1 1"/></material>
    </visual>
  </link>
  <link name="left">
    <visual><geometry><sphere radius="0.08"/></geometry><material name="blue"/></visual>
  </link>
  <link name="right">
    <visual><geometry><sphere radius="0.08"/></geometry></visual>
  </link>
  <link name="wheel"/>
  <link name="puck"/>
  <link name="drone"/>
  <joint name="mount" type="fixed"><parent link="world"/><child link="base"/></joint>
  <joint name="shoulder" type="revolute">
    <parent link="base"/><child link="boom"/>
    <origin xyz="0 0 0.25"/><axis xyz="0 0 1"/><limit lower="-2" upper="2"/>
  </joint>
  <joint name="follower" type="prismatic">
    <parent link="boom"/><child link="right"/>
    <origin xyz="1 0 0"/><axis xyz="0 1 0"/><mimic joint="grip" multiplier="-1" offset="-0.1"/>
  </joint>
  <joint name="grip" type="prismatic">
    <parent link="boom"/><child link="left"/>
    <origin xyz="1 0 0"/><axis xyz="0 1 0"/><limit lower="0" upper="0.4"/>
  </joint>
  <joint name="axle" type="continuous"><parent link="base"/><child link="wheel"/></joint>
  <joint name="table" type="planar"><parent link="world"/><child link="puck"/><axis xyz="0 0 1"/></joint>
  <joint name="air" type="floating"><parent link="world"/><child link="drone"/><origin xyz="0 0 1"/></joint>
  <gazebo><plugin name="${unexpanded}" filename="none.so"/></gazebo>
</robot>
