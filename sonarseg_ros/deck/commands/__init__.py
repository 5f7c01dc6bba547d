"""A module for each command, loaded when it runs. Each has `run(arguments) -> exit status`."""
