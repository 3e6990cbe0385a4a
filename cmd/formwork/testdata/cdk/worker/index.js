const { PutObjectCommand, S3Client } = require("@aws-sdk/client-s3");

const s3 = new S3Client();

/**
 * Writes an object for each message.
 * @param {{Records: {body: string}[]}} event
 * @returns {Promise<void>}
 */
exports.handler = async (event) => {
  const { BUCKET, GREETING, OWNER } = process.env;
  for (const { body } of event.Records) {
    await s3.send(new PutObjectCommand({ Bucket: BUCKET, Key: body, Body: `${GREETING} from ${OWNER}` }));
  }
};
