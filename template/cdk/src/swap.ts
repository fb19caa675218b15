import { join } from "node:path";
import { Asset } from "aws-cdk-lib/aws-s3-assets";
import { atSynthesis, type Internals } from "./internals";

const CODE_ID = "CfnEksCode";

/** An hour of polls is 1,800 retries of three history events each, where Step Functions allows 25,000 events. */
const POLL_SECONDS = 2;

export function swapHandlers({ cluster, provider, onEvent, isComplete }: Internals): void {
  if (provider.node.tryFindChild(CODE_ID)) {
    throw new Error(`cfn-eks is asked twice to take over ${cluster.node.path}: give all options in one call.`);
  }
  // A ready zip keeps the binary executable, whatever system synthesizes the app.
  const code = new Asset(provider, CODE_ID, { path: join(__dirname, "..", "asset", "bootstrap.zip") });
  for (const [entry, { resource: lambda }] of Object.entries({ onEvent, isComplete })) {
    lambda.addPropertyOverride("Code", { S3Bucket: code.s3BucketName, S3Key: code.s3ObjectKey });
    lambda.addPropertyOverride("Handler", entry);
    lambda.addPropertyOverride("Architectures", ["arm64"]);
    lambda.addPropertyDeletionOverride("Layers");
    code.addResourceMetadata(lambda, "Code");
    // Late, because CustomResourceConfig.addLambdaRuntime sets it back to Node.js in an aspect of its own.
    atSynthesis(lambda, () => lambda.addPropertyOverride("Runtime", "provided.al2023"));
  }
  // onEvent waits for IAM, and a rollback reads the whole update history. The framework allows 900.
  onEvent.resource.addPropertyOverride("Timeout", 600);
}

/** The framework's own waiter, at a shorter interval: each step waits for the next poll. */
export function pollOften({ provider, waiter, frameworkIsComplete, frameworkOnTimeout }: Internals): void {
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
