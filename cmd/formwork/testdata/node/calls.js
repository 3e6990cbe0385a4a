// Makes the calls for which the SDKs ignore AWS_ENDPOINT_URL.
const https = require("node:https");
const { SQS } = require("@aws-sdk/client-sqs");
const v2 = require("aws-sdk");

// A request that keeps this agent was on its way to AWS. It fails before any look-up or connection.
const agent = new https.Agent();
agent.createConnection = ({ host }) => {
  throw new Error(`not redirected: ${host}`);
};

/** @returns {Promise<void>} */
async function main() {
  const sqs = new SQS({ requestHandler: { httpsAgent: agent } });
  const { QueueUrl } = await sqs.createQueue({ QueueName: "jobs" });
  await sqs.sendMessage({ QueueUrl, MessageBody: "a job" });
  const { Messages } = await sqs.receiveMessage({ QueueUrl });
  console.log(`received ${Messages[0].Body}`);

  const s3 = new v2.S3({ httpOptions: { agent } });
  const object = { Bucket: "notes", Key: "a/b c" };
  await s3.createBucket({ Bucket: object.Bucket }).promise();
  await s3.putObject({ ...object, Body: "a note" }).promise();
  console.log(`read ${(await s3.getObject(object).promise()).Body}`);
}

main();
