declare module "#import-module" {
  /** `import()`, from bin/import-module.cjs. */
  export function importModule(url: string): Promise<{ default?: unknown }>;
}
