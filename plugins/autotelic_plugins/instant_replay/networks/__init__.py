"""The two levels of network, their training examples, and the controller that drives by them."""
