// The Node.js client of Lambda's runtime API: it loads the handler and feeds it invocations.
"use strict";

const fs = require("node:fs");
const http = require("node:http");
const net = require("node:net");
const path = require("node:path");
const tls = require("node:tls");
const util = require("node:util");

/** @typedef {(error?: unknown, result?: unknown) => void} Callback */
/** @typedef {(event: unknown, context: object, callback: Callback) => unknown} Handler */
/** @typedef {{headers: http.IncomingHttpHeaders, body: string}} Answer */

const env = { ...process.env };
const api = new URL(`http://${env.AWS_LAMBDA_RUNTIME_API}`);
const request = http.request; // a handler's tracing library may wrap the public one
const agent = new http.Agent({ keepAlive: true });

/** @type {string | undefined} */
let requestId;

/**
 * Leads TLS connections to formwork, in plain text, if they are meant for it or for AWS.
 * Many handlers force https on port 443 for the ResponseURL, and version 2 of the SDK
 * knows no AWS_ENDPOINT_URL. Both https and fetch connect through this one function.
 */
function redirect() {
  const endpoint = new URL(env.AWS_ENDPOINT_URL);
  const served = /^127\.0\.0\.1$|(^|\.)(localhost|amazonaws\.com|amazonaws\.com\.cn|api\.aws)\.?$/i;
  const connect = tls.connect;
  tls.connect = (...args) => {
    const options = args.find((arg) => typeof arg === "object") ?? {};
    const host = typeof args[1] === "string" ? args[1] : (options.host ?? options.servername);
    if (options.socket || !served.test(host)) return connect(...args);
    const socket = net.connect({ host: endpoint.hostname, port: Number(endpoint.port), noDelay: true });
    Object.assign(socket, { authorized: true, encrypted: true });
    if (typeof args.at(-1) === "function") socket.once("secureConnect", args.at(-1));
    return socket.once("connect", () => socket.emit("secureConnect"));
  };
}

/** Gives the console Lambda's format, in which a carriage return keeps a message in one event. */
function formatConsole() {
  const levels = { log: "INFO", info: "INFO", debug: "DEBUG", warn: "WARN", error: "ERROR", trace: "TRACE" };
  for (const [method, level] of Object.entries(levels)) {
    console[method] = (...args) => {
      const message = util.format(...args).replaceAll("\n", "\r");
      const line = Buffer.from(`${new Date().toISOString()}\t${requestId}\t${level}\t${message}\n`);
      for (let written = 0; written < line.length; ) {
        try {
          written += fs.writeSync(1, line, written);
        } catch (error) {
          if (error.code !== "EAGAIN") return;
        }
      }
    };
  }
}

/**
 * Calls the runtime API. Without it there is nothing left to do.
 * @param {string} route
 * @param {string} [body] makes the call a POST
 * @returns {Promise<Answer>}
 */
function call(route, body) {
  const method = body === undefined ? "GET" : "POST";
  return new Promise((resolve) => {
    request({ host: api.hostname, port: api.port, path: `/2018-06-01/runtime/${route}`, method, agent }, (response) => {
      const chunks = [];
      response.on("data", (chunk) => chunks.push(chunk));
      response.on("end", () => resolve({ headers: response.headers, body: Buffer.concat(chunks).toString() }));
    })
      .on("error", () => process.exit(1))
      .end(body);
  });
}

/**
 * @param {string} name
 * @param {unknown} cause
 * @returns {Error}
 */
function runtimeError(name, cause) {
  const error = Object.assign(new Error(String(cause)), { name: `Runtime.${name}` });
  error.stack = `${error.name}: ${cause?.stack ?? cause}`;
  return error;
}

/**
 * Logs an error, and reports it for the current invocation or else for the start.
 * @param {string} heading
 * @param {unknown} error
 * @returns {Promise<Answer>}
 */
function report(heading, error) {
  const described =
    error instanceof Error
      ? { errorType: error.name, errorMessage: error.message, trace: String(error.stack).split("\n") }
      : { errorType: typeof error, errorMessage: String(error), trace: [] };
  console.error(heading, error instanceof Error ? error.stack : error);
  return call(requestId ? `invocation/${requestId}/error` : "init/error", JSON.stringify(described));
}

/**
 * @param {string} file
 * @returns {Promise<object>} the exports of a CommonJS or an ECMAScript module
 */
async function loadModule(file) {
  const imported = (found) => import(require("node:url").pathToFileURL(found).href);
  const stem = path.resolve(env.LAMBDA_TASK_ROOT, file);
  const found = [".js", ".mjs", ".cjs"].map((extension) => stem + extension).find((name) => fs.existsSync(name));
  if (found?.endsWith(".mjs")) return imported(found);
  try {
    // A handler that is not among the function's own files may be in a layer.
    return require(found ?? (fs.existsSync(stem) ? stem : file));
  } catch (error) {
    if (found && ["ERR_REQUIRE_ESM", "ERR_REQUIRE_ASYNC_MODULE"].includes(error?.code)) return imported(found);
    throw error;
  }
}

/** @returns {Promise<Handler>} */
async function loadHandler() {
  const [, file, exported] = /^((?:.*\/)?[^./]+)\.([^/]+)$/.exec(env._HANDLER) ?? [];
  if (!file) throw runtimeError("MalformedHandlerName", "Bad handler");
  const loaded = await loadModule(file).catch((error) => {
    if (error instanceof SyntaxError) throw runtimeError("UserCodeSyntaxError", error);
    throw /MODULE_NOT_FOUND$/.test(error?.code) ? runtimeError("ImportModuleError", error) : error;
  });
  const handler = exported.split(".").reduce((parent, name) => parent?.[name], loaded);
  if (typeof handler !== "function") throw runtimeError("HandlerNotFound", `${env._HANDLER} is undefined or not exported`);
  return handler;
}

/**
 * Runs the handler. It ends with its promise, with context.done, or else once nothing is left to wait for.
 * @param {Handler} handler
 * @param {Answer} invocation
 * @returns {Promise<unknown>}
 */
function invoke(handler, { headers, body }) {
  let drained;
  return new Promise((resolve, reject) => {
    /** @type {Callback} */
    const done = (error, result) => (error === undefined || error === null ? resolve(result) : reject(error));
    const context = {
      callbackWaitsForEmptyEventLoop: true,
      functionName: env.AWS_LAMBDA_FUNCTION_NAME,
      functionVersion: env.AWS_LAMBDA_FUNCTION_VERSION,
      memoryLimitInMB: env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE,
      logGroupName: env.AWS_LAMBDA_LOG_GROUP_NAME,
      logStreamName: env.AWS_LAMBDA_LOG_STREAM_NAME,
      invokedFunctionArn: headers["lambda-runtime-invoked-function-arn"],
      awsRequestId: requestId,
      clientContext: JSON.parse(headers["lambda-runtime-client-context"] ?? "null") ?? undefined,
      getRemainingTimeInMillis: () => Number(headers["lambda-runtime-deadline-ms"]) - Date.now(),
      done,
      succeed: resolve,
      fail: (error) => reject(error ?? "handled"),
    };
    let calledBack;
    drained = () => resolve(calledBack);
    process.once("beforeExit", drained);
    const returned = handler(JSON.parse(body), context, (error, result) => {
      calledBack = result;
      if ((error !== undefined && error !== null) || !context.callbackWaitsForEmptyEventLoop) done(error, result);
    });
    if (typeof returned?.then === "function") returned.then(resolve, reject);
  }).finally(() => process.off("beforeExit", drained));
}

/**
 * @param {string} heading
 * @param {unknown} error
 */
function die(heading, error) {
  report(heading, error).then(() => process.exit(1));
}

/** @param {Handler} handler */
async function serve(handler) {
  for (;;) {
    const invocation = await call("invocation/next");
    requestId = invocation.headers["lambda-runtime-aws-request-id"];
    await invoke(handler, invocation)
      .then((result) => JSON.stringify(result) ?? "null")
      .then(
        (payload) => call(`invocation/${requestId}/response`, payload),
        (error) => report("Invoke Error", error),
      );
  }
}

redirect();
formatConsole();
process.on("uncaughtException", (error) => die("Uncaught Exception", error));
process.on("unhandledRejection", (reason) => die("Unhandled Promise Rejection", runtimeError("UnhandledPromiseRejection", reason)));
loadHandler().then(serve, (error) => die("Uncaught Exception", error));
