<!--
  A gantry moves a paddle over a table, on which a puck slides against viscous friction.
  Lengths are in metres. The puck's joints give its place, so that a scenario can draw it.
-->
<mujoco model="push-table">
  <option timestep="0.005" integrator="implicitfast"/>

  <worldbody>
    <light pos="0 0 2"/>
    <geom name="table" type="plane" size="0.8 0.8 0.1" contype="0" conaffinity="0" rgba="0.85 0.8 0.7 1"/>

    <body name="paddle" pos="0 0 0.03">
      <joint name="x" type="slide" axis="1 0 0" range="0 0.6"/>
      <joint name="y" type="slide" axis="0 1 0" range="-0.3 0.3"/>
      <geom type="capsule" size="0.015" fromto="0 -0.08 0 0 0.08 0" mass="1" rgba="0.35 0.38 0.42 1"/>
    </body>

    <body name="puck" pos="0 0 0.03">
      <joint name="puck_x" type="slide" axis="1 0 0" damping="4"/>
      <joint name="puck_y" type="slide" axis="0 1 0" damping="4"/>
      <geom size="0.03" mass="0.1" rgba="0.85 0.35 0.1 1"/>
    </body>
  </worldbody>

  <actuator>
    <position joint="x" kp="2000" dampratio="1" inheritrange="1"/>
    <position joint="y" kp="2000" dampratio="1" inheritrange="1"/>
  </actuator>

  <keyframe>
    <key name="home" qpos="0.1 0 0.35 0" ctrl="0.1 0"/>
  </keyframe>
</mujoco>
