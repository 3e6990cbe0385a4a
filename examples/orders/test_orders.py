"""Tests the deployed stack: formwork deploy && formwork run -- python3 -m unittest"""

import json
import os
import time
import unittest
import urllib.error
import urllib.request
import uuid

import boto3

STACK = boto3.client("cloudformation").describe_stacks(StackName="orders")["Stacks"][0]
OUTPUTS = {output["OutputKey"]: output["OutputValue"] for output in STACK["Outputs"]}
URL = f"{os.environ['AWS_ENDPOINT_URL']}/_api/{OUTPUTS['Api']}/orders/"


def call(method, path):
    try:
        response = urllib.request.urlopen(urllib.request.Request(URL + path, method=method))
    except urllib.error.HTTPError as refusal:
        response = refusal
    with response:
        return response.status, json.load(response)["status"]


class Orders(unittest.TestCase):
    def review(self, total):
        """Places an order, and returns its id and its status once that has changed."""
        order = str(uuid.uuid4())
        self.assertEqual(call("PUT", f"{order}?total={total}"), (201, "placed"))
        deadline = time.monotonic() + 30
        while (status := call("GET", order)[1]) == "placed" and time.monotonic() < deadline:
            time.sleep(0.02)
        return order, status

    def test_a_small_order_is_approved(self):
        self.assertEqual(self.review(30)[1], "approved")

    def test_a_large_order_is_held(self):
        self.assertEqual(self.review(5000)[1], "held")

    def test_an_order_is_placed_and_reviewed_once(self):
        order, _ = self.review(30)
        self.assertEqual(call("PUT", f"{order}?total=40"), (409, "exists already"))
        states = boto3.client("stepfunctions")
        executions = states.list_executions(stateMachineArn=OUTPUTS["Review"])["executions"]
        inputs = [json.loads(states.describe_execution(executionArn=each["executionArn"])["input"]) for each in executions]
        self.assertEqual([each for each in inputs if each["id"] == order], [{"id": order, "total": 30}])
