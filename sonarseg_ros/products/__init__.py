"""Results out: the log, tables, strips, maps and the report."""
