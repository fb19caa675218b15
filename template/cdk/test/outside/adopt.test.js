// Adopts cfn-eks in apps outside the checkout, with what `make dist` and `make cli` have built.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { test } = require("node:test");
const { devDependencies } = require("../../package.json");
const { build, install } = require("../install");
const versions = require("../versions.json");

// Blueprints loads the AWS SDK, which must find no account.
const env = { ...process.env, AWS_ACCESS_KEY_ID: "dummy", AWS_SECRET_ACCESS_KEY: "dummy", AWS_EC2_METADATA_DISABLED: "true", AWS_ENDPOINT_URL: "http://127.0.0.1:9" };

function newApp(t, source) {
  const dir = mkdtempSync(join(tmpdir(), "cfn-eks-app-"));
  t.after(() => rmSync(dir, { recursive: true }));
  cpSync(join(__dirname, "testdata", source), join(dir, source));
  const run = (command, ...args) => execFileSync(command, args, { cwd: dir, env, encoding: "utf8", stdio: "pipe" });
  const templates = (out) => readdirSync(join(dir, out)).filter((file) => file.endsWith(".template.json")).map((file) => [file, readFileSync(join(dir, out, file), "utf8")]);
  return { dir, run, templates };
}

function typescriptApp(t, pinned) {
  const app = newApp(t, "app.ts");
  install(app.dir, { ...pinned, typescript: devDependencies.typescript, "@types/node": devDependencies["@types/node"] });
  app.run("node", "node_modules/typescript/bin/tsc", "--strict", "--skipLibCheck", "--module", "node16", "app.ts");
  return app;
}

/** Synthesizes without the call and with it. The swap must ship the binary and leave the cluster alone. */
function checkSwap({ dir, run, templates }, ...command) {
  for (const mode of ["plain", "swapped"]) {
    run(...command, join(dir, mode), mode);
  }
  const zip = readFileSync(join(build, "bootstrap.zip"));
  const asset = readdirSync(join(dir, "swapped")).find((file) => file.endsWith(".zip") && readFileSync(join(dir, "swapped", file)).equals(zip));
  assert.ok(templates("swapped").some(([, text]) => text.includes(asset.replace("asset.", ""))));
  const plan = run(join(build, "cfn-eks"), "plan", "plain", "swapped");
  assert.match(plan, /no change/);
  assert.match(plan, /handler: cfn-eks/);
}

test("an app that pins the oldest CDK", (t) => {
  checkSwap(typescriptApp(t, versions.oldest), "node", "app.js");
});

test("an EKS Blueprints app", (t) => {
  const app = newApp(t, "blueprints.js");
  install(app.dir, { "@aws-quickstart/eks-blueprints": "1.19.0", "aws-cdk-lib": "2.261.0" });
  checkSwap(app, "node", "blueprints.js");
});

test("a Go app gets the templates that TypeScript gets", (t) => {
  const version = "2.277.0";
  const go = newApp(t, "main.go");
  cpSync(join(build, "..", "dist", "cdk", "go", "cfneks"), join(go.dir, "cfneks"), { recursive: true });
  writeFileSync(join(go.dir, "go.mod"), `module app\n\nrequire github.com/aws/aws-cdk-go/awscdk/v2 v${version}\n`);
  go.run("go", "mod", "edit", "-replace", "github.com/cfn-eks/cfn-eks-go/cfneks=./cfneks");
  go.run("go", "mod", "tidy");
  assert.equal(go.run("go", "list", "-m", "-f", "{{.Version}}", "github.com/aws/aws-cdk-go/awscdk/v2").trim(), `v${version}`);
  go.run("go", "build", "-o", "app", ".");
  checkSwap(go, "./app");

  const typescript = typescriptApp(t, { ...versions.newest, "aws-cdk-lib": version });
  go.run("./app", join(go.dir, "options"), "options");
  typescript.run("node", "app.js", "options", "options");
  const parsed = (app) => app.templates("options").map(([file, text]) => [file, JSON.parse(text)]);
  assert.deepEqual(parsed(go), parsed(typescript));
  assert.match(JSON.stringify(parsed(go)), /"type":"MostAllocated"/);
});
