// Loaded into each Node.js process under "formwork run", to send calls that are meant for
// AWS to AWS_ENDPOINT_URL. Version 2 of the SDK does not know that variable, and version 3's
// SQS client prefers the host in a queue's URL. Unsigned requests, such as an installer's
// downloads from S3, go where they were going.
"use strict";

const transports = { "http:": require("http"), "https:": require("https") };
const original = { "http:": transports["http:"].request, "https:": transports["https:"].request };
const variable = process.env.AWS_ENDPOINT_URL;

/**
 * @param {import("http").RequestOptions} options
 * @returns {import("http").RequestOptions | undefined} the same call to formwork, if it is a signed one to AWS
 */
function redirected(options) {
  const host = options.hostname || options.host;
  const headers = Object.fromEntries(Object.entries(options.headers || {}).map(([name, text]) => [name.toLowerCase(), text]));
  if (!/\.(amazonaws\.com(\.cn)?|api\.aws)$/.test(host) || !/^AWS/.test(headers.authorization)) return undefined;
  const endpoint = new URL(variable);
  const bucket = /^(.+)\.s3[.-]/.exec(host);
  return {
    protocol: endpoint.protocol,
    hostname: endpoint.hostname.replace(/^\[|\]$/g, ""),
    port: endpoint.port,
    method: options.method,
    path: endpoint.pathname.replace(/\/$/, "") + (bucket ? `/${bucket[1]}` : "") + (options.path || "/"),
    headers: { ...headers, host: endpoint.host },
  };
}

for (const [protocol, transport] of variable ? Object.entries(transports) : []) {
  transport.request = (options, ...rest) => {
    const local = redirected(options || {});
    return local ? original[local.protocol](local, ...rest) : original[protocol](options, ...rest);
  };
}
require("module").syncBuiltinESMExports();
