// The module with which inline code answers a custom resource's request.
"use strict";

exports.SUCCESS = "SUCCESS";
exports.FAILED = "FAILED";

/**
 * Sends the answer, and then ends the invocation.
 * @param {{ResponseURL: string, StackId: string, RequestId: string, LogicalResourceId: string}} event
 * @param {{logStreamName: string, done?: () => void}} context
 * @param {string} status
 * @param {object} [data] what Fn::GetAtt can read
 * @param {string} [physicalResourceId] by default the name of the log stream
 * @param {boolean} [noEcho]
 * @returns {Promise<void>}
 */
exports.send = (event, context, status, data, physicalResourceId, noEcho) => {
  const answer = {
    Status: status,
    Reason: `See the details in CloudWatch Log Stream: ${context.logStreamName}`,
    PhysicalResourceId: physicalResourceId || context.logStreamName,
    StackId: event.StackId,
    RequestId: event.RequestId,
    LogicalResourceId: event.LogicalResourceId,
    NoEcho: noEcho || false,
    Data: data,
  };
  const body = JSON.stringify(answer);
  console.log("Response body:", noEcho ? JSON.stringify({ ...answer, Data: "****" }) : body);
  const url = new URL(event.ResponseURL);
  const client = require(url.protocol === "https:" ? "node:https" : "node:http");
  return new Promise((resolve) => {
    client
      .request(url, { method: "PUT", headers: { "content-type": "" } }, (response) => {
        response.resume().on("end", () => resolve(`Status code: ${response.statusCode}`));
      })
      .on("error", (error) => resolve(`The response could not be sent: ${error}`))
      .end(body);
  }).then((outcome) => {
    console.log(outcome);
    context.done?.();
  });
};
