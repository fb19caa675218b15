// Synthesizes the test app and picks things out of the result.
const { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { build, installed } = require("./app");

const { Template } = installed("aws-cdk-lib/assertions");

/** Returns every template by file name, cfn-eks's warnings and the report of Role.customizeRoles. It throws on a dependency cycle. */
function synth(options) {
  const outdir = mkdtempSync(join(tmpdir(), "cfn-eks-"));
  const read = (file) => JSON.parse(readFileSync(join(outdir, file)));
  try {
    const { app } = build({ ...options, outdir, context: { "aws:cdk:disable-asset-staging": true, ...options.context } });
    app.synth();
    const files = readdirSync(outdir).filter((file) => file.endsWith(".template.json"));
    const warnings = app.node.findAll().flatMap((c) => c.node.metadata.filter((m) => m.type === "aws:cdk:warning" && m.data.includes("cfn-eks:")).map((m) => `${c.node.path}: ${m.data}`));
    const report = existsSync(join(outdir, "iam-policy-report.json")) ? read("iam-policy-report.json") : undefined;
    return { all: Object.fromEntries(files.map((file) => [file, Template.fromJSON(read(file)).toJSON()])), warnings, report };
  } finally {
    rmSync(outdir, { recursive: true });
  }
}

const templates = (options) => synth(options).all;
const resources = (all, wanted) => Object.values(all).flatMap((t) => Object.entries(t.Resources).filter(([id, r]) => wanted(r, id)));
const ofType = (all, type) => resources(all, (r) => r.Type === type);
const clusterOf = (all) => ofType(all, "Custom::AWSCDK-EKS-Cluster")[0][1].Properties;

module.exports = { clusterOf, ofType, resources, synth, templates };
