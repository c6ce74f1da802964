<?xml version="1.0"?>
<!-- A small arm of three joints, made up for the manual. -->
<robot name="arm">
  <link name="base">
    <collision><origin xyz="0 0 0.04"/><geometry><cylinder radius="0.06" length="0.08"/></geometry></collision>
  </link>
  <link name="turret">
    <inertial><mass value="0.5"/><inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.15"/><mass value="1"/><inertia ixx="0.008" iyy="0.008" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><origin xyz="0 0 0.15"/><geometry><cylinder radius="0.02" length="0.3"/></geometry></collision>
  </link>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0 0.12"/><mass value="0.6"/><inertia ixx="0.003" iyy="0.003" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><origin xyz="0 0 0.125"/><geometry><cylinder radius="0.015" length="0.25"/></geometry></collision>
  </link>
  <link name="tool0"/>
  <joint name="pan" type="revolute">
    <parent link="base"/><child link="turret"/><origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>
    <limit lower="-2.8" upper="2.8" effort="20" velocity="3"/>
  </joint>
  <joint name="lift" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0 0.05"/><axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.5" effort="20" velocity="2"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 0 0.3"/><axis xyz="0 1 0"/>
    <safety_controller soft_lower_limit="-1" soft_upper_limit="1" k_position="20" k_velocity="5"/><limit lower="-2.4" upper="2.4" effort="10" velocity="3"/>
  </joint>
  <joint name="flange" type="fixed"><parent link="forearm"/><child link="tool0"/><origin xyz="0 0 0.25"/></joint>
</robot>
