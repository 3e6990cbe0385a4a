"""The module with which inline code answers a custom resource's request."""

from __future__ import annotations

import json
import socket

SUCCESS = "SUCCESS"
FAILED = "FAILED"


def send(
    event: dict[str, str],
    context: object,
    responseStatus: str,
    responseData: dict[str, object] | None,
    physicalResourceId: str | None = None,
    noEcho: bool = False,
    reason: str | None = None,
) -> None:
    """Sends the answer. The physical id is by default the name of the log stream."""
    answer = {
        "Status": responseStatus,
        "Reason": reason or f"See the details in CloudWatch Log Stream: {context.log_stream_name}",
        "PhysicalResourceId": physicalResourceId or context.log_stream_name,
        "StackId": event["StackId"],
        "RequestId": event["RequestId"],
        "LogicalResourceId": event["LogicalResourceId"],
        "NoEcho": noEcho,
        "Data": responseData,
    }
    body = json.dumps(answer)
    print("Response body:", json.dumps({**answer, "Data": "****"}) if noEcho else body)
    # Formwork's URLs are plain HTTP, and importing http.client would double the time to start.
    try:
        _, _, address, path = event["ResponseURL"].split("/", 3)
        host, _, port = address.partition(":")
        with socket.create_connection((host.encode(), int(port or 80))) as connection:
            connection.sendall(f"PUT /{path} HTTP/1.0\r\nHost: {address}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            print("Status code:", connection.makefile().readline().split()[1])
    except (OSError, ValueError, IndexError) as error:
        print("The response could not be sent:", error)
