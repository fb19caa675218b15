// The app of app.ts, in Go.
package main

import (
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awseks"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/jsii-runtime-go"
	"github.com/cfn-eks/cfn-eks-go/cfneks"
)

func main() {
	defer jsii.Close()
	app := awscdk.NewApp(&awscdk.AppProps{Outdir: &os.Args[1], AnalyticsReporting: jsii.Bool(false)})
	stack := awscdk.NewStack(app, jsii.String("Outside"), nil)
	layer := awslambda.LayerVersion_FromLayerVersionArn(stack, jsii.String("Kubectl"), jsii.String("arn:aws:lambda:us-east-1:111122223333:layer:kubectl:1"))
	cluster := awseks.NewCluster(stack, jsii.String("Cluster"), &awseks.ClusterProps{Version: awseks.KubernetesVersion_Of(jsii.String("1.33")), KubectlLayer: layer})

	switch os.Args[2] {
	case "swapped":
		cfneks.CfnEks_Use(cluster, nil)
	case "options":
		cfneks.CfnEks_Use(cluster, &cfneks.CfnEksOptions{
			Confirm:            jsii.Strings("downgrade:1.32"),
			Reconcile:          1,
			PrivateAccessCidrs: jsii.Strings("10.1.0.0/16"),
			Config: &cfneks.ClusterConfig{
				UpgradePolicy:      &cfneks.UpgradePolicy{SupportType: jsii.String("STANDARD")},
				ZonalShiftConfig:   &cfneks.Toggle{Enabled: jsii.Bool(false)},
				ResourcesVpcConfig: &cfneks.ResourcesVpcConfig{ControlPlaneEgressMode: jsii.String("CUSTOMER_ROUTED")},
				KubeSchedulerConfig: &cfneks.KubeSchedulerConfig{NodeResourcesFit: &cfneks.NodeResourcesFit{ScoringStrategy: &cfneks.ScoringStrategy{
					Type:      jsii.String("MostAllocated"),
					Resources: &[]*cfneks.ResourceWeight{{Name: jsii.String("cpu"), Weight: jsii.Number(2)}},
				}}},
			},
		})
	}
	app.Synth(nil)
}
