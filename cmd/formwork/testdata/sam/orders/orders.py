import os

import boto3
from prices import CENTS


def handler(event: dict[str, str], context: object) -> str:
    receipt = f"{event['item']} costs {CENTS[event['item']]} cents"
    boto3.client("s3").put_object(Bucket=os.environ["BUCKET"], Key=event["item"], Body=receipt)
    return receipt
