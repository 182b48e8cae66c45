FIXED: dict[str, str] = {}
