// A team's app, in the style of docs/cdk.md. main.go is the same app.
import { App, Stack, aws_eks as eks, aws_lambda as lambda } from "aws-cdk-lib";
import { useCfnEks, type CfnEksOptions, type ClusterConfig, type Confirmation } from "cfn-eks";

const [outdir, mode] = process.argv.slice(2);
const app = new App({ outdir, analyticsReporting: false });
const stack = new Stack(app, "Outside");
const kubectlLayer = lambda.LayerVersion.fromLayerVersionArn(stack, "Kubectl", "arn:aws:lambda:us-east-1:111122223333:layer:kubectl:1");
const cluster = new eks.Cluster(stack, "Cluster", { version: eks.KubernetesVersion.of("1.33"), kubectlLayer });

const confirm: readonly Confirmation[] = ["downgrade:1.32"];
const config: ClusterConfig = {
  upgradePolicy: { supportType: "STANDARD" },
  zonalShiftConfig: { enabled: false },
  resourcesVpcConfig: { controlPlaneEgressMode: "CUSTOMER_ROUTED" },
  kubeSchedulerConfig: { nodeResourcesFit: { scoringStrategy: { type: "MostAllocated", resources: [{ name: "cpu", weight: 2 }] } } },
} as const;
const options: CfnEksOptions = { confirm, config, reconcile: 1, privateAccessCidrs: ["10.1.0.0/16"] };
// @ts-expect-error: the words are checked when the app is compiled.
export const misspelled: Confirmation = "replase:prod";

if (mode !== "plain") {
  useCfnEks(cluster, mode === "options" ? options : undefined);
}
app.synth();
