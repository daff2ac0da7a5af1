"""The checker: from a reading to what the engine confirms of it."""
