<!--
  A round rover that slides and turns on the floor. rover.py adds the walls, the obstacles and the light.
  Lengths are in metres and angles in radians.
-->
<mujoco model="rover">
  <compiler angle="radian"/>

  <!-- Without warm starts, positions and velocities are the whole state, so a saved state replays exactly. -->
  <option timestep="0.025" integrator="implicitfast" gravity="0 0 0">
    <flag warmstart="disable"/>
  </option>

  <default>
    <geom condim="1" solref="0.05 1"/>
    <default class="wall">
      <geom type="box" rgba="0.3 0.3 0.3 1"/>
    </default>
    <default class="paint">
      <geom contype="0" conaffinity="0" group="1" mass="0"/>
    </default>
  </default>

  <worldbody>
    <light pos="0 0 5"/>
    <geom name="floor" class="paint" type="plane" size="0 0 0.5" rgba="0.85 0.85 0.8 1"/>

    <body name="rover" pos="0 0 0.15">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="y" type="slide" axis="0 1 0"/>
      <joint name="heading" axis="0 0 1"/>
      <geom name="nose" class="paint" type="capsule" size="0.03" fromto="0.1 0 0.1 0.24 0 0.1" rgba="0.9 0.6 0 1"/>
      <geom name="hull" size="0.15" mass="1" group="1" rgba="0 0.45 0.7 1"/>
      <site name="centre"/>
    </body>
  </worldbody>

  <!-- Speed controllers in the rover's own frame. "grip" is always 0: it stands for wheels that do not skid. -->
  <actuator>
    <velocity name="drive" site="centre" gear="1 0 0 0 0 0" kv="30"/>
    <velocity name="turn" site="centre" gear="0 0 0 0 0 1" kv="0.27"/>
    <velocity name="grip" site="centre" gear="0 1 0 0 0 0" kv="30"/>
  </actuator>
</mujoco>
