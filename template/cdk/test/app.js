// The test app, on the version of the CDK that the variable CDK names.
const { createRequire } = require("node:module");
const { join } = require("node:path");
const { appOf } = require("./install");

const installed = createRequire(join(appOf(process.env.CDK ?? "newest"), "app.js"));
const cdk = installed("aws-cdk-lib");
const { Construct } = installed("constructs");
const cfnEks = installed("cfn-eks");
const { aws_ec2: ec2, aws_eks: eks, aws_kms: kms, aws_lambda: lambda, custom_resources: cr } = cdk;

/**
 * Builds an app with one cluster. `use` holds the options of the call; without it there is no call.
 * `path` places the cluster, or removes it if null. `key` is "used" or "spare".
 */
function build({ outdir, context, flags, nodeRuntime, prepare, nested = 0, path = "Cluster", fargate, patch, profileTag, subnets = "Blue", group = 0, key, props, use, then }) {
  const zones = { "availability-zones:account=111122223333:region=us-east-1": ["us-east-1a", "us-east-1b"] };
  const recommended = flags ? installed("aws-cdk-lib/cx-api").NEW_PROJECT_CONTEXT ?? installed("aws-cdk-lib/recommended-feature-flags.json") : {};
  const app = new cdk.App({ outdir, analyticsReporting: false, context: { ...zones, ...recommended, ...context } });
  if (nodeRuntime) {
    cr.CustomResourceConfig.of(app).addLambdaRuntime(lambda.Runtime.NODEJS_22_X);
  }
  const top = new cdk.Stack(app, "Demo", { env: { account: "111122223333", region: "us-east-1" } });
  prepare?.(top);
  const layout = (name, subnetType) => ({ name, subnetType, cidrMask: 24 });
  const vpc = new ec2.Vpc(top, "Vpc", {
    natGateways: 1,
    subnetConfiguration: [
      layout("Public", ec2.SubnetType.PUBLIC),
      ...["Blue", "Green"].map((name) => layout(name, ec2.SubnetType.PRIVATE_WITH_EGRESS)),
      ...(subnets === "Isolated" ? [layout("Isolated", ec2.SubnetType.PRIVATE_ISOLATED)] : []),
    ],
  });
  const groups = ["SgA", "SgB"].map((id) => new ec2.SecurityGroup(top, id, { vpc }));
  const stack = ["Platform", "Inner"].slice(0, nested).reduce((parent, id) => new cdk.NestedStack(parent, id), top);
  const secrets = key && new kms.Key(top, "Key");
  if (path === null) {
    return { app };
  }
  const [id, parent] = path.split("/").reverse();
  const cluster = new (fargate ? eks.FargateCluster : eks.Cluster)(parent ? new Construct(stack, parent) : stack, id, {
    version: eks.KubernetesVersion.of("1.33"),
    kubectlLayer: lambda.LayerVersion.fromLayerVersionArn(stack, "Kubectl", "arn:aws:lambda:us-east-1:111122223333:layer:kubectl:1"),
    vpc,
    vpcSubnets: [{ subnetGroupName: subnets }],
    securityGroup: groups[group],
    secretsEncryptionKey: key === "used" ? secrets : undefined,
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
    cfnEks.useCfnEks(cluster, use);
  }
  const parts = { app, top, stack, vpc, cluster, resource: cluster.node.findChild("Resource").node.findChild("Resource").node.defaultChild };
  then?.(parts);
  return parts;
}

module.exports = { build, cdk, cfnEks, installed };
