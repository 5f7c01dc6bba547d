"""Where the seabed begins, and how bright it would be if it were bare."""
