"""Hypotheses: slips that would give an answer, each with its chance of matching by luck."""
