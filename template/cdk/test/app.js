const cdk = require("aws-cdk-lib");
const { aws_ec2: ec2, aws_eks: eks, aws_kms: kms, aws_lambda: lambda, custom_resources: cr } = cdk;
const recommendedFlags = require("aws-cdk-lib/recommended-feature-flags.json");
const { useCfnEks } = require("..");

/** Builds an app with one cluster. `use` holds the options of the call; without it there is no call. */
function build({ outdir, fargate, flags, nodeRuntime, nested, patch, profileTag, subnets = "Blue", group = 0, key, props, use }) {
  const zones = { "availability-zones:account=111122223333:region=us-east-1": ["us-east-1a", "us-east-1b"] };
  const app = new cdk.App({ outdir, analyticsReporting: false, context: { ...zones, ...(flags ? recommendedFlags : {}) } });
  if (nodeRuntime) {
    cr.CustomResourceConfig.of(app).addLambdaRuntime(lambda.Runtime.NODEJS_22_X);
  }
  const top = new cdk.Stack(app, "Demo", { env: { account: "111122223333", region: "us-east-1" } });
  const layout = (name, subnetType) => ({ name, subnetType, cidrMask: 24 });
  const vpc = new ec2.Vpc(top, "Vpc", {
    natGateways: 1,
    subnetConfiguration: [layout("Public", ec2.SubnetType.PUBLIC), ...["Blue", "Green"].map((name) => layout(name, ec2.SubnetType.PRIVATE_WITH_EGRESS))],
  });
  const groups = ["SgA", "SgB"].map((id) => new ec2.SecurityGroup(top, id, { vpc }));
  const stack = nested ? new cdk.NestedStack(top, "Platform") : top;
  const cluster = new (fargate ? eks.FargateCluster : eks.Cluster)(stack, "Cluster", {
    version: eks.KubernetesVersion.of("1.33"),
    kubectlLayer: lambda.LayerVersion.fromLayerVersionArn(stack, "Kubectl", "arn:aws:lambda:us-east-1:111122223333:layer:kubectl:1"),
    vpc,
    vpcSubnets: [{ subnetGroupName: subnets }],
    securityGroup: groups[group],
    secretsEncryptionKey: key ? new kms.Key(stack, "Key") : undefined,
    ...(fargate ? {} : { defaultCapacity: 0 }),
    ...props,
  });
  if (profileTag) {
    cluster.defaultProfile.tags.setTag(profileTag, "yes");
  }
  if (patch) {
    new eks.KubernetesPatch(stack, "Patch", { cluster, resourceName: "deployment/coredns", applyPatch: { spec: { replicas: 3 } }, restorePatch: { spec: { replicas: 2 } } });
  }
  if (use) {
    useCfnEks(cluster, use);
  }
  return { app, stack, cluster };
}

module.exports = { build };
