"""Pages of sections, tables and charts, each one file of HTML."""
