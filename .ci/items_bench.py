#!/usr/bin/env python3
"""Time DynamoDB's PutItem, GetItem and Query against loopback endpoints.

    items_bench.py NAME=URL [NAME=URL ...] [--items N] [--calls N] [--rounds N]

Each endpoint gets a table of its own, with 20 items in a partition. One client makes one
call at a time and checks each answer. The endpoints take turns, a round at a time, and a
figure is the median of all calls. It needs only the standard library.
"""

from __future__ import annotations

import argparse
import ipaddress
import json
import random
import secrets
import socket
import statistics
import time
from collections.abc import Callable
from typing import Any, BinaryIO
from urllib.parse import urlsplit

PARTITION = 20
BATCH = 25

Document = dict[str, Any]


class Endpoint:
    """A server under test. It is spoken to over a bare socket, so that the client costs little."""

    def __init__(self, argument: str) -> None:
        self.name, _, url = argument.partition("=")
        parts = urlsplit(url)
        if not parts.hostname or not parts.port or not ipaddress.ip_address(parts.hostname).is_loopback:
            raise ValueError("not a loopback address with a port")
        self.address = (parts.hostname, parts.port)
        self.table = f"bench-{secrets.token_hex(4)}"
        self.stream: BinaryIO | None = None
        self.seconds: dict[str, list[float]] = {}

    def call(self, operation: str, members: Document) -> Document:
        body = json.dumps(members).encode()
        head = (
            f"POST / HTTP/1.1\r\nHost: {self.address[0]}:{self.address[1]}\r\n"
            f"Content-Type: application/x-amz-json-1.0\r\nX-Amz-Target: DynamoDB_20120810.{operation}\r\n"
            "Authorization: AWS4-HMAC-SHA256 Credential=123456789012/20260101/us-east-1/dynamodb/aws4_request, "
            f"SignedHeaders=host, Signature=0\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        start = time.perf_counter()
        status, answer = self.exchange(head.encode() + body)
        self.seconds.setdefault(operation, []).append(time.perf_counter() - start)
        if status != 200:
            raise SystemExit(f"{self.name}: {operation} failed: {answer[:300]!r}")
        document: Document = json.loads(answer)
        return document

    def exchange(self, request: bytes) -> tuple[int, bytes]:
        if self.stream is None:
            with socket.create_connection(self.address, timeout=60) as connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.stream = connection.makefile("rwb")  # type: ignore[assignment]
        assert self.stream is not None
        self.stream.write(request)
        self.stream.flush()
        status = int(self.stream.readline().split()[1])
        headers = {}
        while line := self.stream.readline().strip():
            name, _, text = line.lower().partition(b":")
            headers[name] = text.strip()
        answer = self.stream.read(int(headers[b"content-length"]))
        if headers.get(b"connection") == b"close":
            self.stream.close()
            self.stream = None
        return status, answer


def key(n: int) -> Document:
    return {"p": {"S": f"p{n // PARTITION}"}, "s": {"N": str(n)}}


def item(n: int) -> Document:
    return key(n) | {"text": {"S": secrets.token_hex(50)}, "tags": {"L": [{"S": "a"}, {"N": "1.5"}]}}


def fill(endpoint: Endpoint, count: int) -> None:
    endpoint.call("CreateTable", {
        "TableName": endpoint.table,
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [{"AttributeName": "p", "KeyType": "HASH"}, {"AttributeName": "s", "KeyType": "RANGE"}],
        "AttributeDefinitions": [{"AttributeName": "p", "AttributeType": "S"}, {"AttributeName": "s", "AttributeType": "N"}],
    })
    for first in range(0, count, BATCH):
        puts = [{"PutRequest": {"Item": item(n)}} for n in range(first, min(first + BATCH, count))]
        endpoint.call("BatchWriteItem", {"RequestItems": {endpoint.table: puts}})


def put_item(endpoint: Endpoint, n: int) -> bool:
    return "Attributes" not in endpoint.call("PutItem", {"TableName": endpoint.table, "Item": item(n)})


def get_item(endpoint: Endpoint, n: int) -> bool:
    return bool(endpoint.call("GetItem", {"TableName": endpoint.table, "Key": key(n)})["Item"]["s"] == key(n)["s"])


def query(endpoint: Endpoint, n: int) -> bool:
    members = {"TableName": endpoint.table, "KeyConditionExpression": "p = :p", "ExpressionAttributeValues": {":p": key(n)["p"]}}
    return len(endpoint.call("Query", members)["Items"]) == PARTITION


WORKLOADS: dict[str, Callable[[Endpoint, int], bool]] = {"PutItem": put_item, "GetItem": get_item, "Query": query}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("endpoints", nargs="+", type=Endpoint, metavar="NAME=URL")
    parser.add_argument("--items", type=int, default=10_000, help="items in the table")
    parser.add_argument("--calls", type=int, default=100, help="calls of each kind in a round")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    endpoints: list[Endpoint] = options.endpoints
    count = max(options.items // PARTITION, 1) * PARTITION
    for endpoint in endpoints:
        fill(endpoint, count)
    for seed in range(options.rounds):
        for operation, work in WORKLOADS.items():
            for endpoint in endpoints:
                for n in random.Random(f"{seed}{operation}").choices(range(count), k=options.calls):
                    if not work(endpoint, n):
                        raise SystemExit(f"{endpoint.name}: {operation} gave a wrong answer")
    print(f"{count:,} items; milliseconds a call, and how many times as long as {endpoints[0].name}")
    print(" " * 8 + "".join(f"{endpoint.name:>20}" for endpoint in endpoints))
    for operation in WORKLOADS:
        medians = [statistics.median(endpoint.seconds[operation]) for endpoint in endpoints]
        print(f"{operation:8}" + "".join(f"{1000 * median:12.3f} {median / medians[0]:6.1f}x" for median in medians))
    for endpoint in endpoints:
        endpoint.call("DeleteTable", {"TableName": endpoint.table})


if __name__ == "__main__":
    main()
