// Synthesizes the apps that the Go tests and benchmarks deploy, each into a folder of its name.
const { rmSync } = require("node:fs");
const { join } = require("node:path");
const { aws_eks: eks } = require("aws-cdk-lib");
const { build } = require("./app");

const before = { tags: { stage: "trial" }, clusterLogging: ["api"], endpointAccess: eks.EndpointAccess.PUBLIC_AND_PRIVATE.onlyFrom("52.94.10.0/24") };
const after = {
  version: eks.KubernetesVersion.of("1.34"),
  tags: { team: "payments" },
  clusterLogging: ["api", "audit"],
  endpointAccess: eks.EndpointAccess.PUBLIC_AND_PRIVATE.onlyFrom("52.95.20.0/24"),
  authenticationMode: eks.AuthenticationMode.API_AND_CONFIG_MAP,
  deletionProtection: true,
};
const autoMode = {
  computeConfig: { enabled: true, nodePools: ["system"], nodeRoleArn: "arn:aws:iam::111122223333:role/node" },
  storageConfig: { blockStorage: { enabled: true } },
  kubernetesNetworkConfig: { elasticLoadBalancing: { enabled: true } },
};
const moved = { subnets: "Green", group: 1 };
const named = (clusterName, props) => ({ fargate: true, props: { clusterName, authenticationMode: eks.AuthenticationMode.API_AND_CONFIG_MAP, ...props } });
const rules = { privateAccessCidrs: ["10.1.0.0/16"] };

const apps = {
  plain: { props: before },
  "plain-logging": { props: { ...before, clusterLogging: ["audit"] } },
  "plain-after": { ...moved, props: after },
  swapped: { props: before, use: {} },
  "swapped-after": { ...moved, props: after, use: {} },
  "swapped-unprotected": { ...moved, props: { ...after, deletionProtection: false }, use: {} },
  "swapped-replaced": { props: { ...before, bootstrapSelfManagedAddons: false }, use: { confirm: ["replace:Cluster9EE0221C-original"] } },
  "swapped-nested": { props: before, nested: true, flags: true, nodeRuntime: true, use: {} },
  "swapped-nested-after": { ...moved, props: after, nested: true, flags: true, nodeRuntime: true, use: {} },
  "plain-named": { ...named("prod"), profileTag: "first" },
  "swapped-named": { ...named("prod"), profileTag: "first", use: {} },
  "swapped-named-options": { ...named("prod", { version: eks.KubernetesVersion.of("1.34") }), profileTag: "second", key: true, use: { ...rules, reconcile: 1, config: autoMode } },
  "swapped-renamed-unconfirmed": { ...named("next"), profileTag: "first", use: {} },
  "swapped-renamed": { ...named("next"), profileTag: "first", use: { confirm: ["replace:prod"] } },
};

const out = process.argv[2];
rmSync(out, { recursive: true, force: true });
for (const [name, options] of Object.entries(apps)) {
  build({ ...options, outdir: join(out, name) }).app.synth();
}
