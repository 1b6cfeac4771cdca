/** The system's own programs, libraries and settings, which every sandbox shows. */

export const LINUX_FOLDERS = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys"],
  ...["/nix/store", "/gnu/store", "/home/linuxbrew/.linuxbrew"],
];

export const MACOS_FOLDERS = [
  ...["/usr", "/bin", "/sbin", "/opt", "/nix/store", "/Applications", "/private/etc", "/private/var/select"],
  ...["/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes"],
  ...["/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Library/Preferences"],
  ...["/private/var/db/dyld", "/private/var/db/timezone", "/private/var/db/xcode_select_link"],
];

/** Those of this system, with the folders that the kernel fills. */
export const SYSTEM_FOLDERS = [...(process.platform === "darwin" ? MACOS_FOLDERS : LINUX_FOLDERS), "/dev", "/proc"];
