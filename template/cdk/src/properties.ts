import { Annotations, Token } from "aws-cdk-lib";
import type { Internals } from "./internals";
import type { CfnEksOptions, Confirmation } from "./options";

type Word = Confirmation extends `${infer W}:${string}` ? W : never;

/** A record, so that the compiler keeps it equal to the type. */
const WORDS: Record<Word, true> = { replace: true, downgrade: true, "disable-auto-mode": true, "api-only-auth": true };

// The subject goes into IAM resources, where a wildcard would reach other clusters.
const CONFIRMATION = new RegExp(`^(${Object.keys(WORDS).join("|")}): *[\\w.-]+$`);

/** Puts the options into the cluster's resource. */
export function setProperties({ cluster, resource, properties }: Internals, options: CfnEksOptions): void {
  for (const entry of options.confirm ?? []) {
    if (!Token.isUnresolved(entry) && !CONFIRMATION.test(entry)) {
      throw new Error(`"${entry}" is no confirmation: copy the entry that the refusal prints, such as "replace:<current name>".`);
    }
  }

  // Leaf by leaf, because an override that is undefined deletes the CDK's value, and one of a whole map drops earlier overrides.
  const set = (path: string, value: unknown, own: unknown): void => {
    if (isMap(value)) {
      for (const [key, child] of Object.entries(value)) {
        set(`${path}.${key.replace(/\./g, "\\.")}`, child, isMap(own) ? own[key] : undefined);
      }
    } else if (value !== undefined) {
      resource.addPropertyOverride(path, value);
      if (own !== undefined) {
        const message = `${path.replace("Config", "config")} overrides a prop of the cluster, which now has no effect. Keep one of the two.`;
        Annotations.of(cluster).addWarningV2(`cfn-eks:overrides:${path}`, message);
      }
    }
  };
  const given = { Confirm: options.confirm, Reconcile: options.reconcile, PrivateAccessCidrs: options.privateAccessCidrs, Config: options.config };
  for (const [name, value] of Object.entries(given)) {
    set(name, value, properties[name]);
  }
}

function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !Token.isUnresolved(value);
}
