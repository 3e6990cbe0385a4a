"""The Python client of Lambda's runtime API: it loads the handler and feeds it invocations."""

from __future__ import annotations

import importlib
import json
import os
import site
import socket
import sys
import time
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType, SimpleNamespace

ENV = dict(os.environ)
SERVED = (".127.0.0.1", ".localhost", ".amazonaws.com", ".amazonaws.com.cn", ".api.aws")


class RuntimeFailure(Exception):
    """A failure for which Lambda has a name of its own."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = "Runtime." + kind


class RuntimeAPI:
    """One connection to the runtime API. Importing http.client would double the time to start."""

    def __init__(self) -> None:
        host, port = ENV["AWS_LAMBDA_RUNTIME_API"].split(":")
        self.socket = socket.socket()
        self.socket.connect((host, int(port)))
        self.input = self.socket.makefile("rb")
        self.request_id = ""

    def call(self, route: str, body: bytes | None = None) -> tuple[dict[str, str], bytes]:
        """Returns the headers and the body of the answer. A body makes the call a POST."""
        method, body = "GET" if body is None else "POST", body or b""
        head = f"{method} /2018-06-01/runtime/{route} HTTP/1.1\r\nHost: lambda\r\nContent-Length: {len(body)}\r\n\r\n"
        self.socket.sendall(head.encode() + body)
        if not self.input.readline():
            os._exit(1)
        headers = {}
        while line := self.input.readline().strip():
            name, _, text = line.decode().partition(":")
            headers[name.lower()] = text.strip()
        return headers, self.input.read(int(headers.get("content-length", 0)))

    def report(self, error: Exception) -> None:
        """Logs an error, and reports it for the current invocation or else for the start."""
        import traceback

        kind, origin = type(error).__name__, error
        if isinstance(error, RuntimeFailure):
            kind, origin = error.kind, error.__cause__ or error
        frames = traceback.extract_tb(origin.__traceback__)
        trace = traceback.format_list([f for f in frames if f.filename != __file__ and "importlib" not in f.filename])
        print(f"[ERROR] {kind}: {error}\nTraceback (most recent call last):\n{''.join(trace)}".rstrip().replace("\n", "\r"))
        described = {"errorMessage": str(error), "errorType": kind, "requestId": self.request_id, "stackTrace": trace}
        self.call(f"invocation/{self.request_id}/error" if self.request_id else "init/error", json.dumps(described).encode())


class Context:
    """The second argument of a handler."""

    def __init__(self, headers: dict[str, str]) -> None:
        self.function_name = ENV["AWS_LAMBDA_FUNCTION_NAME"]
        self.function_version = ENV["AWS_LAMBDA_FUNCTION_VERSION"]
        self.memory_limit_in_mb = ENV["AWS_LAMBDA_FUNCTION_MEMORY_SIZE"]
        self.log_group_name = ENV["AWS_LAMBDA_LOG_GROUP_NAME"]
        self.log_stream_name = ENV["AWS_LAMBDA_LOG_STREAM_NAME"]
        self.invoked_function_arn = headers["lambda-runtime-invoked-function-arn"]
        self.aws_request_id = headers["lambda-runtime-aws-request-id"]
        self.identity = SimpleNamespace(cognito_identity_id=None, cognito_identity_pool_id=None)
        given = json.loads(headers.get("lambda-runtime-client-context", "null"))
        self.client_context = given and SimpleNamespace(**{key: given.get(key) for key in ("client", "custom", "env")})
        self._deadline = int(headers["lambda-runtime-deadline-ms"])

    def get_remaining_time_in_millis(self) -> int:
        return max(self._deadline - int(time.time() * 1000), 0)


def redirect() -> None:
    """Leads connections to formwork if they are meant for AWS, or force port 443 on the ResponseURL."""
    host, port = ENV["AWS_ENDPOINT_URL"].split("//")[1].split(":")
    resolve = socket.getaddrinfo

    def redirected(name: str | bytes | None, service: int | str | None, *args: int, **kwargs: int) -> list[tuple]:
        if str(service) in ("80", "443") and f".{name}".lower().endswith(SERVED):
            name, service = host, int(port)
        return resolve(name, service, *args, **kwargs)

    socket.getaddrinfo = redirected


def format_logging(logging: ModuleType, api: RuntimeAPI) -> None:
    """Gives the root logger Lambda's format, in which a carriage return keeps a message in one event."""

    class Formatter(logging.Formatter):
        converter = time.gmtime

        def format(self, record: logging.LogRecord) -> str:
            record.aws_request_id = api.request_id
            return super().format(record).replace("\n", "\r")

    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(Formatter("[%(levelname)s]\t%(asctime)s.%(msecs)03dZ\t%(aws_request_id)s\t%(message)s", "%Y-%m-%dT%H:%M:%S"))
    logging.getLogger().addHandler(handler)


class OnLoggingImport:
    """Formats the logging module when code first imports it, which saves all other code the time."""

    def __init__(self, api: RuntimeAPI) -> None:
        self.api = api

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "logging" else None
        if spec:
            execute = spec.loader.exec_module

            def execute_and_format(module: ModuleType) -> None:
                execute(module)
                format_logging(module, self.api)

            spec.loader.exec_module = execute_and_format
        return spec


def load_handler() -> Callable[[object, Context], object]:
    path, _, name = ENV["_HANDLER"].rpartition(".")
    if not path:
        raise RuntimeFailure("MalformedHandlerName", f"Bad handler '{name}'")
    try:
        module = importlib.import_module(path.replace("/", "."))
    except ImportError as error:
        raise RuntimeFailure("ImportModuleError", f"Unable to import module '{path}': {error}") from error
    except SyntaxError as error:
        raise RuntimeFailure("UserCodeSyntaxError", f"Syntax error in module '{path}': {error}") from error
    if not hasattr(module, name):
        raise RuntimeFailure("HandlerNotFound", f"Handler '{name}' missing on module '{path}'")
    return getattr(module, name)


def marshal(result: object) -> bytes:
    def plain(part: object) -> object:
        if type(part).__name__ == "Decimal":
            return float(part)
        if isinstance(part, bytes):
            return part.decode()
        raise TypeError(f"Object of type {type(part).__name__} is not JSON serializable")

    try:
        return result if isinstance(result, bytes) else json.dumps(result, default=plain).encode()
    except (TypeError, ValueError) as error:
        raise RuntimeFailure("MarshalError", f"Unable to marshal response: {error}") from error


def main() -> None:
    # The interpreter runs without site packages, so that code finds only what it would on Lambda.
    site.setquit()
    sys.path[:1] = [ENV["LAMBDA_TASK_ROOT"], *sys.argv[1:], ENV["LAMBDA_RUNTIME_DIR"]]
    api = RuntimeAPI()
    redirect()
    sys.meta_path.insert(0, OnLoggingImport(api))
    try:
        handler = load_handler()
    except Exception as error:
        api.report(error)
        sys.exit(1)
    while True:
        headers, body = api.call("invocation/next")
        api.request_id = headers["lambda-runtime-aws-request-id"]
        try:
            payload = marshal(handler(json.loads(body), Context(headers)))
        except Exception as error:
            api.report(error)
        else:
            api.call(f"invocation/{api.request_id}/response", payload)


main()
