// An EKS Blueprints app, adopted as docs/cdk.md shows.
const blueprints = require("@aws-quickstart/eks-blueprints");
const { App } = require("aws-cdk-lib");
const { useCfnEks } = require("cfn-eks");

const [outdir, mode] = process.argv.slice(2);
const app = new App({ outdir });
const stack = blueprints.EksBlueprint.builder().account("111122223333").region("us-east-1").version("auto").build(app, "Outside");
if (mode !== "plain") {
  useCfnEks(stack.getClusterInfo().cluster);
}
app.synth();
