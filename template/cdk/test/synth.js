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
const named = (clusterName, props) => ({ fargate: true, key: "spare", profileTag: "first", props: { clusterName, authenticationMode: "API_AND_CONFIG_MAP", ...props } });
const rules = { privateAccessCidrs: ["10.1.0.0/16"] };

const onEveryVersion = {
  plain: { props: before },
  swapped: { props: before, use: {} },
  "swapped-after": { ...moved, props: after, use: hardened(true) },
  "plain-named": named("prod"),
  "swapped-named": { ...named("prod"), use: {} },
  "swapped-renamed": { ...named("next"), use: { confirm: ["replace:prod"] } },
  "swapped-unnamed": { ...named(undefined), use: { confirm: ["replace:prod"], config: { bootstrapSelfManagedAddons: false } } },
  "new-id": { ...named("next"), path: "Main", use: {} },
  "swapped-named-options": { ...named("prod", { version: eks.KubernetesVersion.of("1.34") }), profileTag: "second", key: "used", use: { ...rules, reconcile: 1, config: autoMode } },
};

const nested = { nested: 1, flags: true, nodeRuntime: true };
const onTheNewest = {
  "plain-logging": { props: { ...before, clusterLogging: ["audit"] } },
  "swapped-unprotected": { ...moved, props: after, use: hardened(false) },
  "plain-after": { ...moved, props: after },
  "swapped-replaced": { props: { ...before, bootstrapSelfManagedAddons: false }, use: { confirm: ["replace:Cluster9EE0221C-original"] } },
  "swapped-nested": { ...nested, props: before, use: {} },
  "swapped-nested-after": { ...nested, ...moved, props: { ...after, authenticationMode: "API_AND_CONFIG_MAP", deletionProtection: true }, use: {} },
  "swapped-renamed-unconfirmed": { ...named("next"), use: {} },
};

// Each of these takes the cluster's logical id out of the stack. "-same" keeps its name.
const edits = { "new-id": { path: "Main" }, "under-construct": { path: "Team/Cluster" }, "into-nested": { nested: 1 } };
const losses = {
  removed: { ...named("prod"), path: null },
  "swapped-deletable": { ...named("prod"), use: { confirm: ["delete:prod"] } },
  "swapped-deep": { ...named("prod"), nested: 2, use: {} },
  "swapped-deep-renamed": { ...named("next"), nested: 2, use: { confirm: ["replace:prod"] } },
  "swapped-deep-deletable": { ...named("prod"), nested: 2, use: { confirm: ["delete:prod"] } },
};
for (const [name, edit] of Object.entries(edits)) {
  losses[`${name}-same`] = { ...named("prod"), ...edit, use: {} };
  losses[name] = { ...named("next"), ...edit, use: {} };
  losses[`${name}-confirmed`] = { ...named("next"), ...edit, use: { confirm: ["replace:prod"] } };
}

function workloads({ cluster }) {
  cluster.addNodegroupCapacity("Workers", { nodegroupName: "workers", amiType: eks.NodegroupAmiType.AL2023_X86_64_STANDARD });
  ["coredns", "vpc-cni"].forEach((addonName) => new eks.Addon(cluster, addonName, { cluster, addonName }));
}
const running = (version, props) => ({ key: "spare", then: workloads, props: { ...props, clusterName: "prod", tags: before.tags, version: eks.KubernetesVersion.of(version) } });
const patient = { hours: 2, nodegroupsFollow: true };
const upgrades = {
  "plain-behind": running("1.31", before),
  "swapped-behind": { ...running("1.31", before), use: {} },
  "swapped-ready": { ...running("1.31", before), use: patient },
  "swapped-current": { ...running("1.34", after), group: 1, use: patient },
  "swapped-encrypted": { ...running("1.31", before), key: "used", use: patient },
  "swapped-hours": { ...running("1.31", before), use: { hours: 3 } },
};

const out = process.argv[2];
rmSync(out, { recursive: true, force: true });
for (const [name, options] of Object.entries({ ...onEveryVersion, ...(process.env.CDK === "newest" && { ...onTheNewest, ...losses, ...upgrades }) })) {
  // One copy of the CDK's functions serves every app, and its layers are large.
  build({ ...options, outdir: join(out, name), context: { "aws:cdk:disable-asset-staging": name !== "plain" } }).app.synth();
}
