import { Annotations, Token } from "aws-cdk-lib";
import { declared, type Internals } from "./internals";
import type { CfnEksOptions, Confirmation } from "./options";

type Word = Confirmation extends `${infer W}:${string}` ? W : never;

/** A record, so that the compiler keeps it equal to the type. */
const WORDS: Record<Word, true> = {
  replace: true,
  delete: true,
  downgrade: true,
  "force-upgrade": true,
  "disable-auto-mode": true,
  "api-only-auth": true,
};

// The subject goes into IAM resources, where a wildcard would reach other clusters.
const CONFIRMATION = new RegExp(`^(${Object.keys(WORDS).join("|")}): *[\\w.-]+$`);

/** Puts the options into the cluster's resource. */
export function setProperties({ cluster, resource }: Internals, options: CfnEksOptions): void {
  for (const entry of options.confirm ?? []) {
    if (!Token.isUnresolved(entry) && !CONFIRMATION.test(entry)) {
      throw new Error(`"${entry}" is no confirmation: copy the entry that the refusal prints, such as "replace:<current name>".`);
    }
  }

  // Leaf by leaf, because an override that is undefined deletes the CDK's value, and one of a whole map drops earlier overrides.
  const set = (path: string[], value: unknown): void => {
    if (isMap(value)) {
      Object.entries(value).forEach(([key, child]) => set([...path, key], child));
    } else if (value !== undefined) {
      if (declared(resource, ...path) !== undefined) {
        const leaf = path.join(".");
        Annotations.of(cluster).addWarningV2(`cfn-eks:overrides:${leaf}`, `An option overrides ${leaf}, which the app sets elsewhere too. Keep one of the two.`);
      }
      resource.addPropertyOverride(path.map((key) => key.replace(/\./g, "\\.")).join("."), value);
    }
  };
  set([], { Confirm: options.confirm, Reconcile: options.reconcile, PrivateAccessCidrs: options.privateAccessCidrs, Config: options.config });
}

function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !Token.isUnresolved(value);
}
