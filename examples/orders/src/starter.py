"""Starts a review for each new order in the table's stream."""

import json
import os
from typing import Any

import boto3

states = boto3.client("stepfunctions")


def handler(event: dict[str, Any], _context: object) -> None:
    for record in event["Records"]:
        item = record["dynamodb"]["NewImage"]
        order = {"id": item["id"]["S"], "total": int(item["total"]["N"])}
        # A record may come twice, and the name keeps it from being reviewed twice.
        try:
            states.start_execution(stateMachineArn=os.environ["REVIEW"], name=record["eventID"], input=json.dumps(order))
        except states.exceptions.ExecutionAlreadyExists:
            pass
