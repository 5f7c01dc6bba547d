"""Side-scan surveys with known truth. Start at `survey.simulate`.

Nothing here uses the pipeline's geometry, so that a mistake there cannot cancel out.
"""
