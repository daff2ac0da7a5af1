"""The search for slips that no reader proposed. What it finds is checked as any reading is."""
