// Looks up what the stack in existing.yaml has made, and what AWS has in every account.
const ec2 = require("aws-cdk-lib/aws-ec2");
const ecr = require("aws-cdk-lib/aws-ecr");
const elb = require("aws-cdk-lib/aws-elasticloadbalancingv2");
const iam = require("aws-cdk-lib/aws-iam");
const kms = require("aws-cdk-lib/aws-kms");
const rds = require("aws-cdk-lib/aws-rds");
const route53 = require("aws-cdk-lib/aws-route53");

module.exports = (stack) => {
  const vpc = ec2.Vpc.fromLookup(stack, "Vpc", { vpcName: "shared" });
  const loadBalancerTags = { team: "shop" };
  const endpoint = vpc.addInterfaceEndpoint("Endpoint", { service: ec2.InterfaceVpcEndpointAwsService.SQS, lookupSupportedAzs: true });
  return {
    Vpc: vpc.vpcId,
    Zone: route53.HostedZone.fromLookup(stack, "Zone", { domainName: "shop.internal", privateZone: true, vpcId: vpc.vpcId }).hostedZoneId,
    Key: kms.Key.fromLookup(stack, "Key", { aliasName: "alias/shop" }).keyId,
    Group: ec2.SecurityGroup.fromLookupByName(stack, "Group", "web", vpc).securityGroupId,
    Balancer: elb.ApplicationLoadBalancer.fromLookup(stack, "Balancer", { loadBalancerTags }).loadBalancerArn,
    Listener: elb.ApplicationListener.fromLookup(stack, "Listener", { loadBalancerTags, listenerPort: 80 }).listenerArn,
    Role: iam.Role.fromLookup(stack, "Role", { roleName: "shop" }).roleArn,
    Database: rds.DatabaseInstance.fromLookup(stack, "Database", { instanceIdentifier: "shop" }).dbInstanceEndpointAddress,
    Cluster: rds.DatabaseCluster.fromLookup(stack, "Cluster", { clusterIdentifier: "orders" }).clusterEndpoint.hostname,
    Repository: ecr.Repository.fromLookup(stack, "Repository", { repositoryName: "shop" }).repositoryArn,
    Image: ec2.MachineImage.lookup({ name: "ubuntu/images/*-amd64-server-*", owners: ["099720109477"] }).getImage(stack).imageId,
    PrefixList: ec2.PrefixList.fromLookup(stack, "List", { prefixListName: "com.amazonaws.global.cloudfront.origin-facing" }).prefixListId,
    Endpoint: endpoint.vpcEndpointId,
  };
};
