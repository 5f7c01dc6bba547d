"""The work of the command line: recordings through the pipeline, and into results."""
