"""What the MuJoCo bodies share: batches of movements, rollouts, and filming."""
