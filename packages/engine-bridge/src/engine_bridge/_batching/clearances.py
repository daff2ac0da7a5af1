CLEARED: dict[str, str] = {}
