const { RemovalPolicy } = require("aws-cdk-lib");
const acm = require("aws-cdk-lib/aws-certificatemanager");
const cloudfront = require("aws-cdk-lib/aws-cloudfront");
const { S3BucketOrigin } = require("aws-cdk-lib/aws-cloudfront-origins");
const route53 = require("aws-cdk-lib/aws-route53");
const { CloudFrontTarget } = require("aws-cdk-lib/aws-route53-targets");
const s3 = require("aws-cdk-lib/aws-s3");
const { BucketDeployment, Source } = require("aws-cdk-lib/aws-s3-deployment");

module.exports = (stack) => {
  const domainName = "www.example.com";
  const zone = route53.HostedZone.fromLookup(stack, "Zone", { domainName: "example.com" });
  const bucket = new s3.Bucket(stack, "Bucket", { autoDeleteObjects: true, removalPolicy: RemovalPolicy.DESTROY });
  const distribution = new cloudfront.Distribution(stack, "Distribution", {
    certificate: new acm.Certificate(stack, "Certificate", { domainName, validation: acm.CertificateValidation.fromDns(zone) }),
    domainNames: [domainName],
    defaultBehavior: { origin: S3BucketOrigin.withOriginAccessControl(bucket) },
  });
  new route53.ARecord(stack, "Alias", { zone, recordName: domainName, target: route53.RecordTarget.fromAlias(new CloudFrontTarget(distribution)) });
  new BucketDeployment(stack, "Content", { sources: [Source.data("index.html", "Welcome")], destinationBucket: bucket, distribution });
  return { Bucket: bucket.bucketName, Distribution: distribution.distributionId, Domain: distribution.domainName, Zone: zone.hostedZoneId };
};
