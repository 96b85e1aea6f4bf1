<?xml version="1.0"?>
<!-- A four-axis arm with a parallel gripper. Each link extends along its z axis. -->
<robot name="arm">
  <material name="white"><color rgba="0.9 0.9 0.9 1"/></material>
  <material name="orange"><color rgba="0.95 0.5 0.1 1"/></material>
  <material name="grey"><color rgba="0.3 0.3 0.33 1"/></material>

  <link name="base">
    <visual>
      <origin xyz="0 0 0.03"/>
      <geometry><cylinder radius="0.08" length="0.06"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="waist" type="continuous">
    <parent link="base"/><child link="column"/>
    <origin xyz="0 0 0.06"/><axis xyz="0 0 1"/>
  </joint>
  <link name="column">
    <visual>
      <origin xyz="0 0 0.07"/>
      <geometry><cylinder radius="0.045" length="0.14"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.14"/>
      <geometry><sphere radius="0.055"/></geometry>
      <material name="orange"/>
    </visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="column"/><child link="upper_arm"/>
    <origin xyz="0 0 0.14"/><axis xyz="0 1 0"/>
    <limit lower="-1.6" upper="1.6" effort="40" velocity="2"/>
  </joint>
  <link name="upper_arm">
    <visual>
      <origin xyz="0 0 0.15"/>
      <geometry><box size="0.05 0.06 0.3"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.3" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.04" length="0.08"/></geometry>
      <material name="orange"/>
    </visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/>
    <origin xyz="0 0 0.3"/><axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="2.6" effort="30" velocity="2"/>
  </joint>
  <link name="forearm">
    <visual>
      <origin xyz="0 0 0.125"/>
      <geometry><box size="0.04 0.05 0.25"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.25" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.03" length="0.07"/></geometry>
      <material name="orange"/>
    </visual>
  </link>

  <joint name="wrist" type="revolute">
    <parent link="forearm"/><child link="hand"/>
    <origin xyz="0 0 0.25"/><axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="10" velocity="3"/>
  </joint>
  <link name="hand">
    <visual>
      <origin xyz="0 0 0.045"/>
      <geometry><box size="0.04 0.11 0.03"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="grip" type="prismatic">
    <parent link="hand"/><child link="left_finger"/>
    <origin xyz="0 0.005 0.095"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.045" effort="20" velocity="0.1"/>
  </joint>
  <link name="left_finger">
    <visual>
      <geometry><box size="0.02 0.01 0.07"/></geometry>
      <material name="white"/>
    </visual>
  </link>

  <joint name="grip_right" type="prismatic">
    <parent link="hand"/><child link="right_finger"/>
    <origin xyz="0 -0.005 0.095"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.045" effort="20" velocity="0.1"/>
    <mimic joint="grip"/>
  </joint>
  <link name="right_finger">
    <visual>
      <geometry><box size="0.02 0.01 0.07"/></geometry>
      <material name="white"/>
    </visual>
  </link>
</robot>
