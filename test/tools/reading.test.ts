import { expect, test } from "vitest";
import { pdfText } from "../../src/tools/pdf.ts";
import { samplePdf } from "./pdf-sample.ts";

const LOCK = `/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<${"11".repeat(32)}>/U<${"22".repeat(32)}>>>`;

test("a PDF's pages are marked, and one without text says so", async () => {
  expect(await pdfText(samplePdf([["one", "two"], []]))).toBe(
    "[Page 1 of 2]\none\ntwo\n\n[Page 2 of 2 has no text. It may be scanned.]\n",
  );
});

test.each([
  ["scanned", samplePdf([[]])],
  ["locked", samplePdf([["secret"]], LOCK)],
  ["damaged", Buffer.from("%PDF-1.7")],
])("a %s PDF is called that", async (word, bytes) => {
  await expect(pdfText(bytes)).rejects.toThrow(word);
});
