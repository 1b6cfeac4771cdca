/** Which real paths are free to read, and which no rule may open for writing. */
import { isInside } from "../store/real-path.ts";

export interface Places {
  folder: string;
  home: string;
  /** Folders that are free to read although they may lie in the agent's own: this session's output, and skills. */
  open: string[];
  /** The agent's config and state. */
  own: string[];
  extensions: string[];
}

const SECRET_FOLDERS =
  /(^|\/)\.(ssh|aws|gnupg|kube|azure|docker|password-store)(\/|$)|(^|\/)\.config\/(gcloud|gh)(\/|$)/i;
const SECRET_FILES = new RegExp(
  `(^|/)(${[
    String.raw`\.env(rc)?(\.(?!(example|sample|template|dist)$)[^/]*)?|[^/]+\.env`,
    String.raw`[^/]*\.(pem|key|p12|pfx|jks|keystore|kdbx|ppk|tfstate)|id_(rsa|dsa|ecdsa|ed25519)(_sk)?`,
    String.raw`\.(netrc|npmrc|pypirc|pgpass|git-credentials|htpasswd)|\.?(credentials|secrets?)\.(json|ya?ml|toml)|\.git/config`,
  ].join("|")})$`,
  "i",
);

/** True for the names that secrets usually go by. */
export const looksSecret = (path: string): boolean => SECRET_FILES.test(path) || SECRET_FOLDERS.test(path);

/** True where secrets usually live, the agent's own files included. */
export function holdsSecrets(path: string, places: Places): boolean {
  if (looksSecret(path)) return true;
  const isOpen = places.open.some((folder) => isInside(path, folder));
  return !isOpen && places.own.some((own) => isInside(path, own));
}

/**
 * True inside the working folder.
 * The root and the home folder are too wide to count, also as part of a folder above.
 */
export const isInWorkingFolder = (path: string, { folder, home }: Pick<Places, "folder" | "home">): boolean =>
  folder !== "/" && isInside(path, folder) && !(isInside(home, folder) && isInside(path, home));

/** True for a path that may be read without asking. */
export function isFreeToRead(path: string, places: Places): boolean {
  const isNear = isInWorkingFolder(path, places) || places.open.some((folder) => isInside(path, folder));
  return isNear && !holdsSecrets(path, places);
}

/** True where a write could change what the agent or git runs later. Case is ignored, as some file systems do. */
export function isProtected(path: string, places: Places): boolean {
  const lowered = path.toLowerCase();
  return (
    /\/\.git(\/|$)/.test(lowered) ||
    [...places.own, ...places.extensions].some((own) => isInside(lowered, own.toLowerCase()))
  );
}
