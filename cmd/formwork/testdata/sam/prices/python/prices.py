CENTS: dict[str, int] = {"tea": 250}
