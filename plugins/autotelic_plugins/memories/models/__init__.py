"""What the memories share: neighbours among actions, local Gaussian processes, and a learned metric."""
