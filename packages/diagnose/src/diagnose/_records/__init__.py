"""What a model said and calculated for one household."""
