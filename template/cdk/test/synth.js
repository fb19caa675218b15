// Synthesizes the apps that the Go tests and benchmarks deploy, each into a folder of its name.
const { rmSync } = require("node:fs");
const { join } = require("node:path");
const { build, cdk } = require("./app");

const { aws_eks: eks } = cdk;

const before = { tags: { stage: "trial" }, clusterLogging: ["api"], endpointAccess: eks.EndpointAccess.PUBLIC_AND_PRIVATE.onlyFrom("52.94.10.0/24") };
const after = {
  version: eks.KubernetesVersion.of("1.34"),
  tags: { team: "payments" },
  clusterLogging: ["api", "audit"],
  endpointAccess: eks.EndpointAccess.PUBLIC_AND_PRIVATE.onlyFrom("52.95.20.0/24"),
};
// Through config, because older versions of the CDK have no props for these.
const hardened = (deletionProtection) => ({ config: { accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" }, deletionProtection } });
const autoMode = {
  ...hardened().config,
  computeConfig: { enabled: true, nodePools: ["system"], nodeRoleArn: "arn:aws:iam::111122223333:role/node" },
  storageConfig: { blockStorage: { enabled: true } },
  kubernetesNetworkConfig: { elasticLoadBalancing: { enabled: true } },
};
const moved = { subnets: "Green", group: 1 };
const named = (clusterName, props) => ({ fargate: true, props: { clusterName, authenticationMode: "API_AND_CONFIG_MAP", ...props } });
const rules = { privateAccessCidrs: ["10.1.0.0/16"] };

const onEveryVersion = {
  plain: { props: before },
  swapped: { props: before, use: {} },
  "swapped-after": { ...moved, props: after, use: hardened(true) },
  "swapped-unprotected": { ...moved, props: after, use: hardened(false) },
  "plain-named": { ...named("prod"), profileTag: "first" },
  "swapped-named": { ...named("prod"), profileTag: "first", use: {} },
  "swapped-named-options": { ...named("prod", { version: eks.KubernetesVersion.of("1.34") }), profileTag: "second", key: true, use: { ...rules, reconcile: 1, config: autoMode } },
};

const nested = { nested: 1, flags: true, nodeRuntime: true };
const onTheNewest = {
  "plain-logging": { props: { ...before, clusterLogging: ["audit"] } },
  "plain-after": { ...moved, props: after },
  "swapped-replaced": { props: { ...before, bootstrapSelfManagedAddons: false }, use: { confirm: ["replace:Cluster9EE0221C-original"] } },
  "swapped-nested": { ...nested, props: before, use: {} },
  "swapped-nested-after": { ...nested, ...moved, props: { ...after, authenticationMode: "API_AND_CONFIG_MAP", deletionProtection: true }, use: {} },
  "swapped-renamed-unconfirmed": { ...named("next"), profileTag: "first", use: {} },
  "swapped-renamed": { ...named("next"), profileTag: "first", use: { confirm: ["replace:prod"] } },
};

const out = process.argv[2];
rmSync(out, { recursive: true, force: true });
for (const [name, options] of Object.entries({ ...onEveryVersion, ...(process.env.CDK === "newest" && onTheNewest) })) {
  build({ ...options, outdir: join(out, name) }).app.synth();
}
