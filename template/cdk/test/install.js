// Installs the tarball as a team would. `node install.js oldest` does so beside that version of the CDK, for the other tests.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { mkdirSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { version } = require("../package.json");
const versions = require("./versions.json");

const build = join(__dirname, "..", "..", "..", "build");
const appOf = (name) => join(build, "cdk-apps", name);

/** Makes an app with these dependencies, then adds cfn-eks, which must change no other package. */
function install(dir, dependencies) {
  const npm = (...args) => execFileSync("npm", [...args, "--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error"], { cwd: dir });
  const locked = () => {
    const { packages } = JSON.parse(readFileSync(join(dir, "package-lock.json")));
    return Object.fromEntries(Object.entries(packages).map(([path, entry]) => [path, entry.version]));
  };
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, "package.json"), JSON.stringify({ private: true, dependencies }));
  npm("install");
  const before = locked();
  npm("install", join(build, `cfn-eks-${version}.tgz`));
  assert.deepEqual(locked(), { ...before, "node_modules/cfn-eks": version });
}

if (require.main === module) {
  for (const name of process.argv.slice(2)) {
    install(appOf(name), versions[name]);
  }
}

module.exports = { appOf, build, install };
