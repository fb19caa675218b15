const assert = require("node:assert/strict");
const { mkdtempSync, readdirSync, readFileSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { test } = require("node:test");
const cdk = require("aws-cdk-lib");
const { Template } = require("aws-cdk-lib/assertions");
const { useCfnEks } = require("..");
const { build } = require("./app");

/** Returns every template of the app by file name. Template.fromJSON throws on a dependency cycle. */
function templates(options) {
  const outdir = mkdtempSync(join(tmpdir(), "cfn-eks-"));
  try {
    build({ ...options, outdir }).app.synth();
    const files = readdirSync(outdir).filter((file) => file.endsWith(".template.json"));
    return Object.fromEntries(files.map((file) => [file, Template.fromJSON(JSON.parse(readFileSync(join(outdir, file)))).toJSON()]));
  } finally {
    rmSync(outdir, { recursive: true });
  }
}

const resources = (all, wanted) => Object.values(all).flatMap((t) => Object.entries(t.Resources).filter(([id, r]) => wanted(r, id)));
const ids = (all) => Object.entries(all).map(([file, t]) => [file, Object.keys(t.Resources).sort(), Object.keys(t.Outputs ?? {}).sort()]);
const custom = (all) => resources(all, (r) => r.Type.startsWith("Custom::"));
const clusterOf = (all) => resources(all, (r) => r.Type === "Custom::AWSCDK-EKS-Cluster")[0][1].Properties;

const variants = {
  plain: {},
  "a KubernetesPatch": { patch: true },
  "the recommended flags": { flags: true, patch: true, props: { clusterName: "prod" } },
  addLambdaRuntime: { nodeRuntime: true },
  "addLambdaRuntime and the flags": { nodeRuntime: true, flags: true },
  "a nested stack": { nested: true, patch: true },
  "handlers in the VPC": { props: { placeClusterHandlerInVpc: true, endpointAccess: cdk.aws_eks.EndpointAccess.PRIVATE } },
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
  const scope = (action) => policy.Statement.filter((s) => [s.Action].flat().includes(action)).flatMap((s) => JSON.stringify(s.Resource).match(/cluster\/[^"]+/g));
  assert.deepEqual(scope("eks:ListUpdates"), ["cluster/next"]);
  assert.deepEqual(scope("eks:DeleteCluster"), ["cluster/next", "cluster/next/*", "cluster/prod"]);
});

test("what it cannot take over fails synthesis, and says why", () => {
  const { stack, cluster } = build({});
  const imported = cdk.aws_eks.Cluster.fromClusterAttributes(stack, "Imported", { clusterName: "prod" });
  assert.throws(() => useCfnEks(imported), /cannot take over Demo\/Imported: the Custom::AWSCDK-EKS-Cluster/);
  assert.throws(() => useCfnEks(cluster, { confirm: ["replace:*"] }), /is no confirmation/);
  useCfnEks(cluster);
  assert.throws(() => useCfnEks(cluster), /called twice/);
  stack.node.findChild("@aws-cdk--aws-eks.ClusterResourceProvider").node.tryRemoveChild("IsCompleteHandler");
  assert.throws(() => useCfnEks(cluster), /IsCompleteHandler\/Resource is not where/);
});
