const ec2 = require("aws-cdk-lib/aws-ec2");
const ecs = require("aws-cdk-lib/aws-ecs");
const { ApplicationLoadBalancedFargateService } = require("aws-cdk-lib/aws-ecs-patterns");
const lambda = require("aws-cdk-lib/aws-lambda");

module.exports = (stack) => {
  const { loadBalancer, service } = new ApplicationLoadBalancedFargateService(stack, "Service", {
    vpc: new ec2.Vpc(stack, "Vpc", { maxAzs: 2, natGateways: 1 }),
    taskImageOptions: { image: ecs.ContainerImage.fromAsset("image") },
    minHealthyPercent: 100,
  });
  service.autoScaleTaskCount({ maxCapacity: 4 }).scaleOnCpuUtilization("Cpu", { targetUtilizationPercent: 50 });
  const worker = new lambda.DockerImageFunction(stack, "Worker", { code: lambda.DockerImageCode.fromImageAsset("image") });
  return { Balancer: loadBalancer.loadBalancerArn, Worker: worker.functionName };
};
