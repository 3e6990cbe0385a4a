// Two stacks and a nested one. The context values "greeting" and "name" change what is deployed.
const cdk = require("aws-cdk-lib");
const ec2 = require("aws-cdk-lib/aws-ec2");
const lambda = require("aws-cdk-lib/aws-lambda");
const { SqsEventSource } = require("aws-cdk-lib/aws-lambda-event-sources");
const s3 = require("aws-cdk-lib/aws-s3");
const { BucketDeployment, Source } = require("aws-cdk-lib/aws-s3-deployment");
const sns = require("aws-cdk-lib/aws-sns");
const sqs = require("aws-cdk-lib/aws-sqs");
const ssm = require("aws-cdk-lib/aws-ssm");
const custom = require("aws-cdk-lib/custom-resources");

const app = new cdk.App();
const env = { account: process.env.CDK_DEFAULT_ACCOUNT, region: process.env.CDK_DEFAULT_REGION };
/** @type {string} */
const greeting = app.node.tryGetContext("greeting") ?? "Hello";
/** @type {string} */
const name = app.node.tryGetContext("name") ?? "world";

/**
 * @param {cdk.Stack} stack
 * @param {string} id
 * @param {Partial<lambda.FunctionProps>} props
 * @returns {lambda.Function} a function whose code is the folder named like it
 */
function assetFunction(stack, id, props = {}) {
  const code = lambda.Code.fromAsset(id.toLowerCase());
  return new lambda.Function(stack, id, { runtime: lambda.Runtime.NODEJS_22_X, handler: "index.handler", code, ...props });
}

const base = new cdk.Stack(app, "Base", { env });
const vpc = new ec2.Vpc(base, "Vpc", { maxAzs: 2, natGateways: 1, restrictDefaultSecurityGroup: true });
const jobs = new sqs.Queue(base, "Jobs", { queueName: "jobs", visibilityTimeout: cdk.Duration.minutes(1) });

const shop = new cdk.Stack(app, "Shop", { env });
const results = new s3.Bucket(shop, "Results", {
  versioned: true,
  autoDeleteObjects: true,
  removalPolicy: cdk.RemovalPolicy.DESTROY,
});
new BucketDeployment(shop, "Site", {
  sources: [Source.data("index.html", `Send jobs to ${jobs.queueName}`)],
  destinationBucket: results,
  destinationKeyPrefix: "site",
});
const worker = assetFunction(shop, "Worker", {
  vpc,
  timeout: cdk.Duration.seconds(30),
  environment: { BUCKET: results.bucketName, GREETING: greeting, OWNER: ssm.StringParameter.valueFromLookup(shop, "/shop/owner") },
});
worker.addEventSource(new SqsEventSource(jobs));
results.grantPut(worker);

const alerts = new cdk.NestedStack(shop, "Alerts");
const topic = new sns.Topic(alerts, "Topic", { displayName: `${greeting} from ${jobs.queueName}` });

const note = new custom.AwsCustomResource(shop, "Note", {
  onUpdate: {
    service: "SSM",
    action: "PutParameter",
    parameters: { Name: "/shop/note", Type: "String", Value: greeting, Overwrite: true },
    physicalResourceId: custom.PhysicalResourceId.of("note"),
  },
  onDelete: { service: "SSM", action: "DeleteParameter", parameters: { Name: "/shop/note" } },
  policy: custom.AwsCustomResourcePolicy.fromSdkCalls({ resources: custom.AwsCustomResourcePolicy.ANY_RESOURCE }),
  installLatestAwsSdk: false,
});

const provider = new custom.Provider(shop, "Provider", {
  onEventHandler: assetFunction(shop, "Greeter", { timeout: cdk.Duration.seconds(30) }),
});
const welcome = new cdk.CustomResource(shop, "Welcome", { serviceToken: provider.serviceToken, properties: { greeting, name } });

new cdk.CfnOutput(shop, "Bucket", { value: results.bucketName });
new cdk.CfnOutput(shop, "Message", { value: welcome.getAttString("Message") });
new cdk.CfnOutput(shop, "NoteVersion", { value: note.getResponseField("Version") });
new cdk.CfnOutput(shop, "Queue", { value: jobs.queueUrl });
new cdk.CfnOutput(shop, "Topic", { value: topic.topicArn });
