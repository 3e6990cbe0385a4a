import os
from typing import Any


def handler(event: dict[str, Any], context: object) -> dict[str, str]:
    name = event.get("queryStringParameters", {}).get("name", "world")
    return {"message": f"{os.environ['GREETING']}, {name}!"}
