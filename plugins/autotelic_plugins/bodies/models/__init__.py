"""How the body `mujoco` takes up a model that someone else wrote: its files, servos, start, outcomes and events."""
