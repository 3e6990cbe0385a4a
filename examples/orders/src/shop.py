"""Places an order, or reads one."""

import json
import os
from typing import Any

import boto3

TABLE = os.environ["ORDERS"]
dynamodb = boto3.client("dynamodb")


def handler(event: dict[str, Any], _context: object) -> dict[str, object]:
    key = {"id": {"S": event["pathParameters"]["id"]}}
    if event["requestContext"]["http"]["method"] == "GET":
        item = dynamodb.get_item(TableName=TABLE, Key=key, ConsistentRead=True).get("Item")
        return answer(200, item["status"]["S"]) if item else answer(404, "unknown")
    try:
        total = int(event["queryStringParameters"]["total"])
    except (KeyError, ValueError):
        return answer(400, "needs a whole number as its total")
    try:
        item = key | {"total": {"N": str(total)}, "status": {"S": "placed"}}
        dynamodb.put_item(TableName=TABLE, Item=item, ConditionExpression="attribute_not_exists(id)")
    except dynamodb.exceptions.ConditionalCheckFailedException:
        return answer(409, "exists already")
    return answer(201, "placed")


def answer(code: int, status: str) -> dict[str, object]:
    return {"statusCode": code, "body": json.dumps({"status": status}) + "\n"}
