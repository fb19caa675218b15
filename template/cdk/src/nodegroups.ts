import { Annotations, CfnResource, Reference, Stack, Token, Tokenization } from "aws-cdk-lib";
import type { CfnNodegroup } from "aws-cdk-lib/aws-eks";
import { atSynthesis, declared, resourcesOf, rootOf, type Internals } from "./internals";

/** Points the Version of the cluster's managed node groups at the cluster's attribute. */
export function makeNodegroupsFollow({ cluster, resource, name }: Internals): void {
  // CloudFormation knows only the attributes of the last answer, so a cluster that has never given this one needs a request.
  resource.addPropertyOverride("AttributesRevision", "with-version");

  atSynthesis(resource, () => {
    for (const group of resourcesOf<CfnNodegroup>(cluster, "AWS::EKS::Nodegroup")) {
      const sameRoot = rootOf(Stack.of(group)) === rootOf(Stack.of(cluster));
      // Elsewhere in the app, the same plain name may be another account's cluster.
      if (group.clusterName !== cluster.clusterName && !(sameRoot && group.clusterName === name)) {
        continue;
      }
      const obstacle = sameRoot ? findObstacle(group) : "it is in another stack, and CloudFormation cannot change an export that is in use";
      if (obstacle) {
        Annotations.of(group).addWarningV2("cfn-eks:nodegroup-stays", `This node group does not follow the cluster's version: ${obstacle}. Upgrade it yourself.`);
      } else {
        group.version = resource.getAtt("Version").toString();
      }
    }
  });
}

function findObstacle(group: CfnNodegroup): string | undefined {
  if (declared(group, "ReleaseVersion") ?? declared(group, "Version")) {
    return "it pins a release or a version";
  }
  const amiType = declared(group, "AmiType");
  if (amiType === "CUSTOM") {
    return "it has a custom AMI";
  }
  // EKS takes no AMI type beside a launch template that has an image.
  if (amiType || !declared(group, "LaunchTemplate")) {
    return undefined;
  }
  const id = declared(group, "LaunchTemplate", "Id");
  const reference = Tokenization.reverse(id, { failConcat: false });
  const template = Reference.isReference(reference) && CfnResource.isCfnResource(reference.target) ? reference.target : undefined;
  if (template?.cfnResourceType !== "AWS::EC2::LaunchTemplate" || Token.isUnresolved(declared(template, "LaunchTemplateData"))) {
    return "its launch template may have a custom AMI (if it has none, set amiType)";
  }
  return declared(template, "LaunchTemplateData", "ImageId") ? "it has a custom AMI" : undefined;
}
