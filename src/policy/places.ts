/** Which real paths are free to read, and which no rule may open for writing. */
import { join, relative } from "node:path";
import { attempt } from "../core/errors.ts";
import { isInAny } from "../store/path-lists.ts";
import { isInside, realPath } from "../store/real-path.ts";

export interface Places {
  folder: string;
  home: string;
  /** Folders that are free to read although they may lie in the agent's own: this session's output, and skills. */
  open: string[];
  /** The agent's config and state. */
  own: string[];
  /** The files of the configured extensions. */
  extensions: string[];
}

const SECRET_FOLDERS =
  /(^|\/)\.(ssh|aws|gnupg|kube|azure|docker|password-store|secrets)(\/|$)|(^|\/)\.config\/(gcloud|gh)(\/|$)/i;
const SECRET_FILES = new RegExp(
  `(^|/)(${[
    String.raw`\.(env(rc)?|flaskenv|dev\.vars)([-_. ][^/]*)?|[^/]+\.env(\.(local|dev(elopment)?|staging|prod(uction)?))?`,
    String.raw`[^/]*\.(pem|key|p8|p12|pfx|jks|keystore|kdbx|ppk|tfstate|tfvars(\.json)?)|id_(rsa|dsa|ecdsa|ed25519)([-_][^/.]*)?`,
    String.raw`\.(netrc|npmrc|pypirc|pgpass|git-credentials|htpasswd|my\.cnf|s3cfg|boto|vault-token|terraformrc|dockercfg)`,
    String.raw`\.?(credentials|secrets?)(\.\w+)?\.(json|ya?ml|toml|ini|properties)|\.git/config|kubeconfig`,
    String.raw`(client_secret|service[-_]?account)[^/]*\.json`,
  ].join("|")})$`,
  "i",
);
const TEMPLATE = /[-_.](example|sample|template|dist)(\.(json|ya?ml|toml))?$/i;
/** What editors and people add to the name of a copy. */
const COPY_MARKS = /(~|#|\.(bak|backup|old|orig|save|sw[op]|tmp|\d{1,8})){1,4}$/i;

/** True for the names that secrets usually go by, and for copies of such files. */
export function looksSecret(path: string): boolean {
  // A search asks about every file, so only the last two parts are tested. No secret's name is longer.
  const end = path.slice(path.lastIndexOf("/", path.lastIndexOf("/") - 1) + 1);
  const original = COPY_MARKS.test(end) ? end.replace(COPY_MARKS, "").replace(/(^|\/)#([^/]*)$/, "$1$2") : end;
  return SECRET_FOLDERS.test(path) || (SECRET_FILES.test(original) && !TEMPLATE.test(original));
}

/** True for a folder such as .ssh, in which every file counts as a secret. */
export const isSecretFolder = (path: string): boolean => SECRET_FOLDERS.test(path);

/** True where secrets usually live, the agent's own files included. */
export function holdsSecrets(path: string, places: Places): boolean {
  return looksSecret(path) || (isInAny(path, places.own) && !isInAny(path, places.open));
}

/**
 * True inside the working folder. The root is too wide to count as one. So is the home folder, which is also left out
 * of a working folder that lies above it.
 */
export const isInWorkingFolder = (path: string, { folder, home }: Pick<Places, "folder" | "home">): boolean =>
  folder !== "/" && isInside(path, folder) && !(isInside(home, folder) && isInside(path, home));

/** True for a path that may be read without asking. */
export function isFreeToRead(path: string, places: Places): boolean {
  const isNear = isInWorkingFolder(path, places) || isInAny(path, places.open);
  return isNear && !holdsSecrets(path, places);
}

/** True where a write could change what the agent or git runs later. Case is ignored, as some file systems do. */
export function isProtected(path: string, places: Places): boolean {
  const lowered = path.toLowerCase();
  return (
    /\/\.git(\/|$)/.test(lowered) ||
    isInAny(
      lowered,
      [...places.own, ...places.extensions].map((own) => own.toLowerCase()),
    )
  );
}

const AGENT_FOLDERS = [".agents", ".claude"];

/** True in the folders that hold skills and settings for agents, also where one is a link to a folder of another name. */
export function instructsAgents(path: string, { folder, open }: Places): boolean {
  const parts = relative(folder, path).toLowerCase().split("/");
  const linked = AGENT_FOLDERS.flatMap((name) => [name, `${name}/skills`]).flatMap(
    (name) => attempt(() => realPath(join(folder, name))) ?? [],
  );
  return parts.some((part) => AGENT_FOLDERS.includes(part)) || isInAny(path, [...linked, ...open]);
}
