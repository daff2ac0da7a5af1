"""The one table type, and the forms that it takes."""
