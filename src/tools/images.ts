/** Providers take 10 MB, and base64 makes an image a third larger. */
export const MAX_IMAGE_BYTES = 7 * 1024 * 1024;

const SIGNATURES: [RegExp, string][] = [
  [/^\x89PNG\r\n/, "image/png"],
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^GIF8[79]a/, "image/gif"],
  [/^RIFF.{4}WEBP/s, "image/webp"],
];

/** The media type of bytes that start an image which models accept. */
export const imageTypeOf = (bytes: Buffer): string | undefined =>
  SIGNATURES.find(([signature]) => signature.test(bytes.toString("latin1", 0, 12)))?.[1];
