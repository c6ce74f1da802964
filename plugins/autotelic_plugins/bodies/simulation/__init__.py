"""What the MuJoCo bodies share: the movement primitive, batched rollouts, and filming."""
