"""A board from a spreadsheet of people."""
