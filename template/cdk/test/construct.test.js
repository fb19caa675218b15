const assert = require("node:assert/strict");
const { test } = require("node:test");
const { build, cdk, cfnEks, installed } = require("./app");
const { clusterOf, resources, synth, templates } = require("./templates");

const { useCfnEks, CfnEks } = cfnEks;
const { aws_ec2: ec2, aws_eks: eks, aws_iam: iam } = cdk;

const ids = (all) => Object.entries(all).map(([file, t]) => [file, Object.keys(t.Resources).sort(), Object.keys(t.Outputs ?? {}).sort()]);
const custom = (all) => resources(all, (r) => r.Type.startsWith("Custom::"));

const variants = {
  plain: {},
  "a KubernetesPatch": { patch: true },
  "the recommended flags": { flags: true, patch: true, props: { clusterName: "prod" } },
  "a nested stack": { nested: 1, patch: true },
  "two nested stacks": { nested: 2 },
  "handlers in the VPC": { props: { placeClusterHandlerInVpc: true, endpointAccess: eks.EndpointAccess.PRIVATE } },
  ...(cdk.custom_resources.CustomResourceConfig && {
    addLambdaRuntime: { nodeRuntime: true },
    "addLambdaRuntime and the flags": { nodeRuntime: true, flags: true },
  }),
};

for (const fargate of [false, true]) {
  for (const [name, variant] of Object.entries(variants)) {
    test(`${fargate ? "FargateCluster" : "Cluster"} with ${name} keeps its identity`, () => {
      const before = templates({ ...variant, fargate });
      const after = templates({ ...variant, fargate, use: {} });
      assert.deepEqual(ids(after), ids(before));
      assert.deepEqual(custom(after), custom(before));

      const handlers = resources(after, (r, id) => r.Type === "AWS::Lambda::Function" && /^(OnEvent|IsComplete)Handler/.test(id));
      assert.deepEqual(
        handlers.map(([, { Properties: p }]) => [p.Handler, p.Runtime, p.Architectures, p.Layers, p.Timeout]),
        [
          ["onEvent", "provided.al2023", ["arm64"], undefined, 600],
          ["isComplete", "provided.al2023", ["arm64"], undefined, 60],
        ],
      );
    });
  }
}

test("options become properties, beside the CDK's own", () => {
  const config = { resourcesVpcConfig: { controlPlaneEgressMode: "CUSTOMER_ROUTED" }, upgradePolicy: { supportType: "STANDARD" } };
  const before = clusterOf(templates({}));
  const after = clusterOf(templates({ use: { confirm: ["downgrade:1.34"], reconcile: 0, privateAccessCidrs: ["10.1.0.0/16"], config } }));
  assert.deepEqual(after, {
    ...before,
    Confirm: ["downgrade:1.34"],
    Reconcile: 0,
    PrivateAccessCidrs: ["10.1.0.0/16"],
    Config: { ...before.Config, ...config, resourcesVpcConfig: { ...before.Config.resourcesVpcConfig, ...config.resourcesVpcConfig } },
  });
});

test("a named cluster's grants name it, and a confirmed rename names the old one too", () => {
  const all = templates({ props: { clusterName: "next" }, use: { confirm: ["replace:prod"] } });
  const policy = resources(all, (_, id) => id.startsWith("ClusterCreationRoleDefaultPolicy"))[0][1].Properties.PolicyDocument;
  const allowing = (action) => policy.Statement.filter((s) => [s.Action].flat().includes(action));
  const scope = (action) => allowing(action).filter((s) => !s.Condition).flatMap((s) => JSON.stringify(s.Resource).match(/cluster\/[^"]+/g));
  assert.deepEqual(scope("eks:ListUpdates"), ["cluster/next"]);
  assert.deepEqual(scope("eks:DeleteCluster"), ["cluster/next", "cluster/next/*", "cluster/prod"]);
  const owner = { "Fn::Join": ["", ["1/", { Ref: "AWS::StackName" }, "/*"]] };
  assert.deepEqual(allowing("eks:DeleteCluster").flatMap((s) => s.Condition ?? []), [{ StringLike: { "aws:ResourceTag/cfn-eks:owner": [owner] } }]);
});

test("config keeps the CDK's values and the escape hatches, and warns where it overrides a prop", () => {
  const props = { serviceIpv4Cidr: "172.21.0.0/16", tags: { "a.b": "prop" } };
  const before = clusterOf(templates({ props })).Config;
  const { all, warnings } = synth({
    props,
    then({ cluster, resource }) {
      resource.addPropertyOverride("Config.zonalShiftConfig.enabled", true);
      useCfnEks(cluster, { config: { kubernetesNetworkConfig: undefined, deletionProtection: true, tags: { "a.b": "config" } } });
    },
  });
  assert.deepEqual(clusterOf(all).Config, { ...before, zonalShiftConfig: { enabled: true }, deletionProtection: true, tags: { "a.b": "config" } });
  assert.equal(warnings.length, 1);
  assert.match(warnings[0], /overrides Config\.tags\.a\.b, which the app sets elsewhere too/);
});

test("the class and an aspect give what the function gives", () => {
  const use = { reconcile: 1 };
  const expected = templates({ use });
  assert.deepEqual(templates({ then: ({ cluster }) => CfnEks.use(cluster, use) }), expected);
  const visit = (node) => node instanceof eks.Cluster && useCfnEks(node, use);
  const [[, handler]] = resources(templates({ then: ({ app }) => cdk.Aspects.of(app).add({ visit }) }), (_, id) => /^OnEventHandler[0-9A-F]{8}$/.test(id));
  assert.equal(handler.Properties.Runtime, "provided.al2023");
});

test("what it cannot take over fails synthesis, and says what to do", () => {
  const { stack, cluster } = build({});
  const imported = eks.Cluster.fromClusterAttributes(stack, "Imported", { clusterName: "prod" });
  assert.throws(() => useCfnEks(imported), /Demo\/Imported: an imported cluster has no handler. Make the call in the app that creates/);
  const native = new eks.CfnCluster(stack, "Native", { roleArn: "role", resourcesVpcConfig: { subnetIds: [] } });
  assert.throws(() => useCfnEks(native), /native AWS::EKS::Cluster already/);
  assert.throws(() => useCfnEks(stack), /it is no cluster/);
  assert.throws(() => useCfnEks(cluster, { confirm: ["replace:*"] }), /is no confirmation/);
  useCfnEks(cluster);
  assert.throws(() => useCfnEks(cluster), /asked twice/);
  stack.node.findChild("@aws-cdk--aws-eks.ClusterResourceProvider").node.tryRemoveChild("IsCompleteHandler");
  assert.throws(() => useCfnEks(cluster), /IsCompleteHandler\/Resource is not where/);
});

test("a cluster from aws-eks-v2 is told that it needs nothing", { skip: !cdk.aws_eks_v2 }, () => {
  const v2 = installed("aws-cdk-lib/aws-eks-v2");
  const cluster = new v2.Cluster(new cdk.Stack(), "Cluster", { version: v2.KubernetesVersion.of("1.33") });
  assert.throws(() => useCfnEks(cluster), /native AWS::EKS::Cluster already, as aws-eks-v2 makes them, and needs nothing/);
});

test("with Role.customizeRoles, the report lists the added grants", () => {
  const roles = build({}).app.node.findAll().filter((c) => c instanceof iam.Role).map((role) => role.node.path);
  const prepare = (stack) => iam.Role.customizeRoles(stack, { usePrecreatedRoles: Object.fromEntries(roles.map((path, i) => [path, `role${i}`])) });
  const before = synth({ prepare });
  const after = synth({ prepare, use: {} });
  assert.deepEqual(ids(after.all), ids(before.all));
  assert.deepEqual(custom(after.all), custom(before.all));
  const holders = (action) => after.report.roles.filter((role) => JSON.stringify(role).includes(action)).map((role) => role.roleConstructPath.split("/").slice(-2).join("/"));
  assert.deepEqual(holders("cloudformation:DescribeStackEvents").sort(), ["IsCompleteHandler/ServiceRole", "OnEventHandler/ServiceRole"]);
  assert.deepEqual(holders("eks:ListUpdates"), ["Resource/CreationRole"]);
});

test("handlers without a route out are told the endpoints that the app lacks", () => {
  const inVpc = { props: { placeClusterHandlerInVpc: true }, use: {} };
  const isolated = { ...inVpc, subnets: "Isolated" };
  const lacking = (options) => synth(options).warnings.map((warning) => warning.match(/does not declare: (.*?)\./)[1]);
  const endpoints = (...services) => ({ vpc }) => {
    vpc.addGatewayEndpoint("S3", { service: ec2.GatewayVpcEndpointAwsService.S3 });
    services.forEach((service) => vpc.addInterfaceEndpoint(service, { service: new ec2.InterfaceVpcEndpointAwsService(service) }));
  };
  const transit = ({ vpc }) => vpc.isolatedSubnets.forEach((subnet) => subnet.addRoute("Out", { routerType: ec2.RouterType.TRANSIT_GATEWAY, routerId: "tgw-1" }));
  const imported = ({ top }) => {
    const stack = new cdk.Stack(top.node.scope, "Other");
    const vpc = ec2.Vpc.fromVpcAttributes(stack, "Vpc", { vpcId: "vpc-1", availabilityZones: ["a", "b"], isolatedSubnetIds: ["subnet-1", "subnet-2"] });
    const props = { version: eks.KubernetesVersion.of("1.33"), kubectlLayer: cdk.aws_lambda.LayerVersion.fromLayerVersionArn(stack, "Kubectl", "arn:aws:lambda:us-east-1:111122223333:layer:kubectl:1") };
    useCfnEks(new eks.Cluster(stack, "Cluster", { ...props, vpc, vpcSubnets: [{ subnets: vpc.isolatedSubnets }], defaultCapacity: 0, placeClusterHandlerInVpc: true }));
  };

  const everything = ["cloudformation, ec2, eks, sts, lambda, states, s3"];
  assert.deepEqual(lacking(isolated), everything);
  assert.deepEqual(lacking({ then: imported }), everything);
  assert.deepEqual(lacking({ ...isolated, then: endpoints("eks", "sts", "lambda", "states") }), ["cloudformation, ec2"]);
  assert.deepEqual(lacking({ ...isolated, then: endpoints("cloudformation", "ec2", "eks", "sts", "lambda", "states") }), []);
  assert.deepEqual(lacking({ ...isolated, then: transit }), []);
  assert.deepEqual(lacking(inVpc), []);
  assert.deepEqual(lacking({ subnets: "Isolated", use: {} }), []);
});
