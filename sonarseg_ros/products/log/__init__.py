"""The contact log, which the vehicle writes and the deck reads."""
