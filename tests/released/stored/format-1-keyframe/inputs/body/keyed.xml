<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.005" integrator="implicitfast"/>
  <worldbody>
    <body pos="0 0 0.1">
      <joint name="shoulder" axis="0 0 1" damping="1"/>
      <geom type="capsule" size="0.02" fromto="0 0 0 0.3 0 0"/>
      <body pos="0.3 0 0">
        <joint name="elbow" axis="0 1 0" damping="1"/>
        <geom type="capsule" size="0.02" fromto="0 0 0 0.25 0 0"/>
        <site name="tip" pos="0.25 0 0"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="shoulder" kp="20" ctrlrange="-2 2"/>
    <position joint="elbow" kp="20" ctrlrange="-2 2"/>
  </actuator>
  <keyframe>
    <key name="home" qpos="1 -0.8" ctrl="1 -0.8"/>
  </keyframe>
</mujoco>
