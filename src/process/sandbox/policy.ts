/** What a sandbox allows, as plain data. One file for each system turns it into that system's flags. All paths are real. */
export interface SandboxPolicy {
  /** Where commands start. It is readable, and writable if `write` lists it. */
  folder: string;
  /** A private folder for temporary files and caches, at the same path inside and outside. */
  temporary: string;
  /** What commands see, beside the system's own programs, libraries and settings. */
  read: string[];
  write: string[];
  /** Existing files and folders inside `write` that may only be read. */
  readOnly: string[];
  /** Existing files and folders inside any of these that can be neither read nor changed. */
  hidden: string[];
  /** By hidden file: a text that commands read in its place, on a system that can do that. */
  standIns?: Record<string, string>;
  network: boolean;
  unixSockets: boolean;
}
