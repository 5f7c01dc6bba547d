"""Training, evaluation and export of networks. Most of it needs the `train` extra."""
