<!--
  A six-joint arm with a flexible rod, on a post above the water (the plane z = 0).
  It faces +y. Lengths are in metres, masses in kilograms and angles in radians.
  line.py hangs the line and the hook from the site "tip", with the classes below.

  The shipped test goals and demonstrations were made for exactly this model.
-->
<mujoco model="fishing">
  <compiler angle="radian" autolimits="true"/>

  <!-- Without warm starts a cast may be simulated in pieces, with the same result to the last bit. -->
  <option timestep="0.004" integrator="implicitfast">
    <flag contact="disable" warmstart="disable"/>
  </option>

  <default>
    <default class="arm">
      <joint armature="0.02"/>
      <geom type="capsule" size="0.016" density="600" rgba="0.35 0.38 0.42 1"/>
      <position kp="20" kv="1.5"/>
    </default>
    <default class="rod">
      <joint stiffness="1.5" damping="0.02" armature="0.0005"/>
      <geom type="capsule" size="0.005" mass="0.015" rgba="0.55 0.35 0.15 1"/>
    </default>
    <default class="line">
      <joint damping="0.001" armature="0.000005"/>
      <geom type="capsule" size="0.001" rgba="0.2 0.2 0.2 1"/>
      <tendon width="0.001" rgba="0.2 0.2 0.2 1" solreflimit="0.02 1" solimplimit="0.95 0.95 0.001"/>
    </default>
    <default class="hook">
      <geom type="sphere" size="0.012" mass="0.02" rgba="0.85 0.35 0.1 1"/>
    </default>
  </default>

  <worldbody>
    <light pos="0 0 3"/>
    <geom name="water" type="plane" size="1.5 1.5 0.1" rgba="0.6 0.8 0.95 1"/>
    <geom name="post" type="cylinder" size="0.03" fromto="0 0 0 0 0 0.06" rgba="0.35 0.38 0.42 1"/>

    <body name="turret" pos="0 0 0.06" childclass="arm">
      <joint name="waist" axis="0 0 1"/>
      <geom fromto="0 0 0 0 0 0.06"/>
      <body name="upper arm" pos="0 0 0.06" euler="-0.43 0 0">
        <joint name="shoulder" axis="1 0 0"/>
        <geom fromto="0 0 0 0 0 0.15"/>
        <body name="forearm" pos="0 0 0.15" euler="-0.43 0 0">
          <joint name="elbow" axis="1 0 0"/>
          <joint name="twist" axis="0 0 1"/>
          <geom fromto="0 0 0 0 0 0.15"/>
          <body name="hand" pos="0 0 0.15" euler="-0.43 0 0">
            <joint name="wrist" axis="1 0 0"/>
            <joint name="flick" axis="0 1 0"/>
            <geom fromto="0 0 0 0 0 0.07"/>
            <body name="rod butt" pos="0 0 0.07" childclass="rod">
              <geom fromto="0 0 0 0 0 0.15"/>
              <body name="rod top" pos="0 0 0.15">
                <joint name="bend" axis="1 0 0"/>
                <joint name="sway" axis="0 1 0"/>
                <geom fromto="0 0 0 0 0 0.15"/>
                <site name="tip" pos="0 0 0.15" size="0.005"/>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position class="arm" name="waist" joint="waist" ctrlrange="-2.5 2.5"/>
    <position class="arm" name="shoulder" joint="shoulder" ctrlrange="-1 1"/>
    <position class="arm" name="elbow" joint="elbow" ctrlrange="-1 1"/>
    <position class="arm" name="twist" joint="twist" ctrlrange="-1 1"/>
    <position class="arm" name="wrist" joint="wrist" ctrlrange="-1 1"/>
    <position class="arm" name="flick" joint="flick" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
