<mujoco model="two links">
  <option timestep="0.005" integrator="implicitfast"/>
  <default>
    <joint axis="0 0 1" damping="0.05"/>
    <geom type="capsule" size="0.02" fromto="0 0 0 0.3 0 0" contype="0"/>
    <position kp="3" dampratio="1" ctrlrange="-2.5 2.5"/>
  </default>
  <worldbody>
    <body pos="0 0 0.05">
      <joint name="shoulder"/>
      <geom/>
      <body pos="0.3 0 0">
        <joint name="elbow"/>
        <geom/>
        <site name="hand" pos="0.3 0 0"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="shoulder"/>
    <position joint="elbow"/>
  </actuator>
  <sensor>
    <framepos name="tip" objtype="site" objname="hand"/>
  </sensor>
</mujoco>
