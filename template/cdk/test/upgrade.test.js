// The options hours and nodegroupsFollow.
const assert = require("node:assert/strict");
const { test } = require("node:test");
const { build, cdk } = require("./app");
const { clusterOf, ofType, synth, templates } = require("./templates");

const { aws_ec2: ec2, aws_eks: eks } = cdk;
const CLUSTER = "Custom::AWSCDK-EKS-Cluster";
const HOUR = "Custom::EKSExtraHour";

test("one hour and no following change no template", () => {
  const props = { defaultCapacity: 2 };
  assert.deepEqual(templates({ props, use: { hours: 1, nodegroupsFollow: false } }), templates({ props, use: {} }));
});

for (const nested of [0, 1]) {
  test(`extra hours copy the cluster as it ends up, ${nested} stacks deep`, () => {
    const then = ({ app, top, stack, cluster, resource }) => {
      const other = new cdk.Stack(app, "Other", { env: { account: top.account, region: top.region } });
      resource.addPropertyOverride("Config.tags.queue", new cdk.aws_sqs.Queue(other, "Queue").queueName);
      resource.overrideLogicalId("Kept");
      resource.cfnOptions.condition = new cdk.CfnCondition(stack, "Wanted", { expression: cdk.Fn.conditionEquals(cdk.Aws.REGION, "us-east-1") });
      cluster.node.addDependency(new cdk.aws_sqs.Queue(stack, "Before"));
      cdk.RemovalPolicies?.of(app).destroy();
    };
    const options = { reconcile: 1, nodegroupsFollow: true };
    const [[, alone]] = ofType(templates({ nested, then, use: options }), CLUSTER);
    const all = templates({ nested, then, use: { ...options, hours: 3 } });
    const [[, cluster]] = ofType(all, CLUSTER);
    const [[firstId, first], [lastId, last], ...more] = ofType(all, HOUR);

    assert.deepEqual(more, []);
    assert.deepEqual({ ...cluster, DependsOn: cluster.DependsOn.filter((id) => id !== lastId) }, alone);
    assert.ok(cluster.DependsOn.includes(lastId));
    const link = { Type: HOUR, Properties: { ...cluster.Properties, Cluster: "Kept" }, Condition: "Wanted", DeletionPolicy: "Retain", UpdateReplacePolicy: "Retain" };
    assert.deepEqual(first, { ...link, DependsOn: alone.DependsOn });
    assert.deepEqual(last, { ...link, DependsOn: [firstId] });
  });
}

test("hours must be a sensible whole number", () => {
  for (const hours of [0, 1.5, 120, NaN, cdk.Lazy.number({ produce: () => 2 })]) {
    assert.throws(() => build({ use: { hours } }), /hours must be a whole number from 1 to 36/);
  }
});

test("following gives the cluster a request, and nothing else", () => {
  const before = clusterOf(templates({ use: {} }));
  const after = clusterOf(templates({ use: { nodegroupsFollow: true } }));
  assert.notEqual(after.AttributesRevision, before.AttributesRevision);
  assert.deepEqual({ ...after, AttributesRevision: before.AttributesRevision }, before);
});

test("node groups follow, but for those that cannot, which are named", () => {
  const then = ({ app, top, cluster }) => {
    const add = (name, options) => cluster.addNodegroupCapacity(name, { nodegroupName: name, ...options });
    const native = (scope, name, clusterName) => new eks.CfnNodegroup(scope, name, { nodegroupName: name, clusterName, nodeRole: "arn:aws:iam::111122223333:role/node", subnets: ["subnet-0123abcd"] });
    const launched = (name, props) => ({ launchTemplateSpec: { id: new ec2.LaunchTemplate(top, name, props).launchTemplateId } });
    const outside = { launchTemplateSpec: { id: "lt-0123456789abcdef0" } };
    const other = new cdk.Stack(app, "Other", { env: { account: top.account, region: top.region } });

    add("plain");
    add("template", launched("Plain", { detailedMonitoring: true }));
    add("typed", { ...outside, amiType: eks.NodegroupAmiType.BOTTLEROCKET_X86_64 });
    native(top, "named", "prod");
    native(new cdk.NestedStack(top, "Nodes"), "nested", cluster.clusterName);

    add("release", { releaseVersion: "1.33.0-20250101" });
    add("hatch").node.defaultChild.addPropertyOverride("Version", "1.32");
    add("image", launched("Image", { machineImage: ec2.MachineImage.genericLinux({ "us-east-1": "ami-0123abcd" }) }));
    add("custom").node.defaultChild.amiType = "CUSTOM";
    add("unknown", outside);
    native(other, "exported", cluster.clusterName);

    native(top, "stranger", "another");
    native(other, "namesake", "prod");
    cdk.Tags.of(app).add("late", "yes");
  };
  const app = { props: { clusterName: "prod" }, then };
  const { all, warnings } = synth({ ...app, use: { nodegroupsFollow: true } });

  const versions = Object.fromEntries(ofType(all, "AWS::EKS::Nodegroup").flatMap(([, { Properties: p }]) => (p.Version ? [[p.NodegroupName, p.Version]] : [])));
  const attribute = { "Fn::GetAtt": ["Cluster9EE0221C", "Version"] };
  const { nested, ...direct } = versions;
  assert.deepEqual(direct, { plain: attribute, template: attribute, typed: attribute, named: attribute, hatch: "1.32" });
  assert.deepEqual(ofType(all, "AWS::CloudFormation::Stack").flatMap(([, stack]) => stack.Properties.Parameters?.[nested.Ref] ?? []), [attribute]);
  assert.deepEqual(
    warnings.map((warning) => warning.match(/(\w+)(?:\/Resource)?: .*version: (.*?)[.,]/).slice(1).join(": ")),
    [
      "Nodegrouprelease: it pins a release or a version",
      "Nodegrouphatch: it pins a release or a version",
      "Nodegroupimage: it has a custom AMI",
      "Nodegroupcustom: it has a custom AMI",
      "Nodegroupunknown: its launch template may have a custom AMI (if it has none",
      "exported: it is in another stack",
    ],
  );
  const launchTemplates = (app) => ofType(app, "AWS::EC2::LaunchTemplate");
  assert.deepEqual(launchTemplates(all), launchTemplates(templates({ ...app, use: {} })));
});
