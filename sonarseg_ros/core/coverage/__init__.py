"""Where an object could have been found. Nothing is searched until the pings prove it."""
