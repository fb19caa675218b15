const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { test } = require("node:test");
const { devDependencies } = require("../package.json");

const app = `
import { App, Stack, aws_eks as eks, aws_lambda as lambda } from "aws-cdk-lib";
import { useCfnEks } from "cfn-eks";

const app = new App({ outdir: "cdk.out" });
const stack = new Stack(app, "Outside");
const kubectlLayer = lambda.LayerVersion.fromLayerVersionArn(stack, "Kubectl", "arn:aws:lambda:us-east-1:111122223333:layer:kubectl:1");
const cluster = new eks.FargateCluster(stack, "Cluster", { version: eks.KubernetesVersion.of("1.33"), kubectlLayer });
useCfnEks(cluster, { privateAccessCidrs: ["10.1.0.0/16"], config: { upgradePolicy: { supportType: "STANDARD" } } });
app.synth();
`;

test("the tarball works in a TypeScript app outside the checkout", (t) => {
  const dir = mkdtempSync(join(tmpdir(), "cfn-eks-app-"));
  t.after(() => rmSync(dir, { recursive: true }));
  const run = (command, ...args) => execFileSync(command, args, { cwd: dir, encoding: "utf8" });
  const tarball = run("npm", "pack", "--silent", join(__dirname, "..")).trim();
  writeFileSync(join(dir, "package.json"), "{}");
  writeFileSync(join(dir, "app.ts"), app);
  const pinned = ["aws-cdk-lib", "constructs", "typescript", "@types/node"].map((name) => `${name}@${devDependencies[name]}`);
  run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`, ...pinned);
  run("node", "node_modules/typescript/bin/tsc", "--strict", "--skipLibCheck", "--module", "node16", "app.ts");
  run("node", "app.js");

  const out = join(dir, "cdk.out");
  const zip = readFileSync(join(__dirname, "..", "asset", "bootstrap.zip"));
  const asset = readdirSync(out).find((file) => file.endsWith(".zip") && readFileSync(join(out, file)).equals(zip));
  const provider = readdirSync(out).find((file) => /ClusterResourceProvider.*nested\.template\.json$/.test(file));
  assert.ok(readFileSync(join(out, provider), "utf8").includes(asset.replace("asset.", "")));
});
