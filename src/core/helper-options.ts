/**
 * How to start the small system programs that we run for ourselves.
 * They get no secrets, and are found even if the caller's PATH holds nothing but Node.
 */
export const HELPER_OPTIONS = { env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}` }, cwd: "/" };
