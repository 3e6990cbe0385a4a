// Constructs that bring a custom resource of CDK's own.
const { Fn, RemovalPolicy } = require("aws-cdk-lib");
const acm = require("aws-cdk-lib/aws-certificatemanager");
const cognito = require("aws-cdk-lib/aws-cognito");
const ec2 = require("aws-cdk-lib/aws-ec2");
const ecr = require("aws-cdk-lib/aws-ecr");
const events = require("aws-cdk-lib/aws-events");
const targets = require("aws-cdk-lib/aws-events-targets");
const iam = require("aws-cdk-lib/aws-iam");
const logs = require("aws-cdk-lib/aws-logs");
const route53 = require("aws-cdk-lib/aws-route53");
const custom = require("aws-cdk-lib/custom-resources");

module.exports = (stack) => {
  const removalPolicy = RemovalPolicy.DESTROY;
  new logs.LogRetention(stack, "Retention", { logGroupName: "kept", retention: logs.RetentionDays.ONE_WEEK });
  new ecr.Repository(stack, "Images", { autoDeleteImages: true, removalPolicy });
  new events.Rule(stack, "Rule", { eventPattern: { source: ["shop"] } }).addTarget(
    new targets.CloudWatchLogGroup(new logs.LogGroup(stack, "Events", { removalPolicy })),
  );

  const pool = new cognito.UserPool(stack, "Pool", { removalPolicy });
  const client = pool.addClient("Client", { generateSecret: true });
  const domain = pool.addDomain("Domain", { cognitoDomain: { domainPrefix: "shop" } });

  const zone = new route53.PublicHostedZone(stack, "Zone", { zoneName: "example.com", crossAccountZoneDelegationPrincipal: new iam.AccountRootPrincipal() });
  new route53.CrossAccountZoneDelegationRecord(stack, "Delegation", {
    delegatedZone: new route53.PublicHostedZone(stack, "Inner", { zoneName: "shop.example.com" }),
    parentHostedZoneId: zone.hostedZoneId,
    delegationRole: zone.crossAccountZoneDelegationRole,
  });
  new route53.TxtRecord(stack, "Text", { zone, values: ["hello"], deleteExisting: true });
  const certificate = new acm.DnsValidatedCertificate(stack, "Certificate", { domainName: "example.com", hostedZone: zone, cleanupRoute53Records: true });

  const known = new iam.OpenIdConnectProvider(stack, "Known", { url: "https://known.example", clientIds: ["shop"], thumbprints: ["a".repeat(40)] });
  // Without a thumbprint, the handler asks the issuer for its certificate.
  const fetched = new iam.OpenIdConnectProvider(stack, "Fetched", { url: "https://fetched.example" });
  new iam.Role(stack, "Federated", { assumedBy: new iam.OpenIdConnectPrincipal(fetched), description: fetched.openIdConnectProviderIssuer });

  const vpc = new ec2.Vpc(stack, "Vpc", { maxAzs: 1, natGateways: 0, ipAddresses: ec2.IpAddresses.cidr("10.9.0.0/16") });
  const endpoint = vpc.addInterfaceEndpoint("Endpoint", { service: ec2.InterfaceVpcEndpointAwsService.SQS });
  const call = (id, action, parameters) =>
    new custom.AwsCustomResource(stack, id, {
      onCreate: { service: "EC2", action, parameters, physicalResourceId: custom.PhysicalResourceId.of(id) },
      policy: custom.AwsCustomResourcePolicy.fromSdkCalls({ resources: custom.AwsCustomResourcePolicy.ANY_RESOURCE }),
      installLatestAwsSdk: true,
    });
  const interfaces = call("Interfaces", "DescribeNetworkInterfaces", { NetworkInterfaceIds: [Fn.select(0, endpoint.vpcEndpointNetworkInterfaceIds)] });
  const unserved = call("Unserved", "GetEbsEncryptionByDefault", {});

  return {
    Address: interfaces.getResponseField("NetworkInterfaces.0.PrivateIpAddress"),
    Certificate: certificate.certificateArn,
    ClientSecret: client.userPoolClientSecret.unsafeUnwrap(),
    Distribution: domain.cloudFrontDomainName,
    Encrypts: unserved.getResponseField("EbsEncryptionByDefault"),
    Provider: known.openIdConnectProviderArn,
    Zone: zone.hostedZoneId,
  };
};
