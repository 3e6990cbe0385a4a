const { RemovalPolicy } = require("aws-cdk-lib");
const ec2 = require("aws-cdk-lib/aws-ec2");
const rds = require("aws-cdk-lib/aws-rds");
const { HostedRotation } = require("aws-cdk-lib/aws-secretsmanager");

module.exports = (stack) => {
  const vpc = new ec2.Vpc(stack, "Vpc", { maxAzs: 2, natGateways: 1 });
  const engine = rds.DatabaseInstanceEngine.postgres({ version: rds.PostgresEngineVersion.VER_17 });
  const database = new rds.DatabaseInstance(stack, "Database", { vpc, engine, removalPolicy: RemovalPolicy.DESTROY });
  database.addRotationSingleUser();

  const reader = new rds.DatabaseSecret(stack, "Reader", { username: "reader" }).attach(database);
  const hostedRotation = HostedRotation.postgreSqlSingleUser({ vpc });
  reader.addRotationSchedule("Rotation", { hostedRotation });
  database.connections.allowDefaultPortFrom(hostedRotation);
  return { Address: database.dbInstanceEndpointAddress, Database: database.instanceIdentifier, Secret: reader.secretArn };
};
