"""From stored runs to their scores, diagnoses and comparisons."""
