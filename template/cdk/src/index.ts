import { join } from "node:path";
import { Aspects, Token } from "aws-cdk-lib";
import type { Cluster } from "aws-cdk-lib/aws-eks";
import { Asset } from "aws-cdk-lib/aws-s3-assets";
import { grantClusterCalls, grantStackReads } from "./grants";
import { findInternals, type Internals } from "./internals";
import type { CfnEksOptions } from "./options";

export type { CfnEksOptions, ClusterConfig, Confirmation } from "./options";

const CODE_ID = "CfnEksCode";
const POLL_SECONDS = 10;

/**
 * Puts cfn-eks behind a cluster and its Fargate profiles, in place of the CDK's handler.
 * Without options, the cluster's own resource stays as it is. Deploy this call alone first.
 */
export function useCfnEks(cluster: Cluster, options: CfnEksOptions = {}): void {
  const internals = findInternals(cluster);
  if (internals.provider.node.tryFindChild(CODE_ID)) {
    throw new Error(`useCfnEks is called twice for ${cluster.node.path}: give all options in one call.`);
  }
  for (const confirmation of options.confirm ?? []) {
    // The name goes into IAM resources, where a wildcard would reach other clusters.
    if (!Token.isUnresolved(confirmation) && !/^(replace|downgrade|disable-auto-mode|api-only-auth): *[\w.-]+$/.test(confirmation)) {
      throw new Error(`"${confirmation}" is no confirmation: copy the line that the refusal prints, such as "replace:<current name>".`);
    }
  }
  swapHandlers(internals);
  pollOften(internals);
  grantStackReads(internals);
  grantClusterCalls(cluster, internals, options);

  const properties = { Confirm: options.confirm, Reconcile: options.reconcile, PrivateAccessCidrs: options.privateAccessCidrs, Config: options.config };
  for (const [name, value] of Object.entries(properties)) {
    if (value !== undefined) {
      internals.resource.addPropertyOverride(name, value);
    }
  }
}

function swapHandlers({ provider, onEvent, isComplete }: Internals): void {
  // A ready zip keeps the binary executable, whatever system synthesizes the app.
  const code = new Asset(provider, CODE_ID, { path: join(__dirname, "..", "asset", "bootstrap.zip") });
  for (const [entry, { function: lambda }] of Object.entries({ onEvent, isComplete })) {
    lambda.addPropertyOverride("Code", { S3Bucket: code.s3BucketName, S3Key: code.s3ObjectKey });
    lambda.addPropertyOverride("Handler", entry);
    lambda.addPropertyOverride("Architectures", ["arm64"]);
    lambda.addPropertyDeletionOverride("Layers");
    code.addResourceMetadata(lambda, "Code");
    // Late, because CustomResourceConfig.addLambdaRuntime sets it back to Node.js in an aspect of its own.
    Aspects.of(lambda).add({ visit: () => lambda.addPropertyOverride("Runtime", "provided.al2023") }, { priority: 900 });
  }
  // onEvent waits for IAM, and a rollback reads the whole update history. The framework allows 900.
  onEvent.function.addPropertyOverride("Timeout", 600);
}

/** The framework's own waiter, at a shorter interval: each step waits for the next poll. */
function pollOften({ provider, waiter, frameworkIsComplete, frameworkOnTimeout }: Internals): void {
  const onAnyError = { ErrorEquals: ["States.ALL"] };
  const definition = {
    StartAt: "framework-isComplete-task",
    States: {
      "framework-isComplete-task": {
        Type: "Task",
        Resource: frameworkIsComplete.getAtt("Arn").toString(),
        Retry: [{ ...onAnyError, IntervalSeconds: POLL_SECONDS, MaxAttempts: 3600 / POLL_SECONDS, BackoffRate: 1 }],
        Catch: [{ ...onAnyError, Next: "framework-onTimeout-task" }],
        End: true,
      },
      "framework-onTimeout-task": { Type: "Task", Resource: frameworkOnTimeout.getAtt("Arn").toString(), End: true },
    },
  };
  waiter.addPropertyOverride("DefinitionString", provider.toJsonString(definition));
}
