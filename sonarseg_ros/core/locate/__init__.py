"""Navigation, geometry and geodesy."""
