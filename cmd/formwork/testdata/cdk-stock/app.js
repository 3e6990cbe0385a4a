// Runs the app that the variable APP names. Each is written as CDK's own examples are.
const cdk = require("aws-cdk-lib");

const app = new cdk.App();
const env = { account: process.env.CDK_DEFAULT_ACCOUNT, region: process.env.CDK_DEFAULT_REGION };
const stack = new cdk.Stack(app, "App", { env });
const outputs = require(`./${process.env.APP}.js`)(stack);
for (const [name, value] of Object.entries(outputs)) new cdk.CfnOutput(stack, `${name}Output`, { key: name, value });
