"""Trains the object detector, on real waterfalls with bodies and hazards drawn into them."""
