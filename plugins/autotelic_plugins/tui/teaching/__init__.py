"""The screen on which a person gives a demonstration."""
