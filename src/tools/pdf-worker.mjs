// The thread that pdf.ts starts. It is given PDF.js as source text, so it runs the same with and without the bundle.
import { parentPort, workerData } from "node:worker_threads";

const { library, bytes, maxCharacters } = workerData;
try {
  const { getDocument } = await import(`data:text/javascript;base64,${Buffer.from(library).toString("base64")}`);
  const pdf = await getDocument({ data: bytes, isEvalSupported: false, useSystemFonts: true, verbosity: 0 }).promise;
  const pages = [];
  let size = 0;
  while (pages.length < pdf.numPages && size <= maxCharacters) {
    const page = await pdf.getPage(pages.length + 1);
    const { items } = await page.getTextContent();
    const text = items.map(({ str = "", hasEOL }) => (hasEOL ? `${str}\n` : str)).join("");
    pages.push(text.trim());
    size += text.length;
    page.cleanup();
  }
  parentPort.postMessage({ pages, total: pdf.numPages });
} catch (error) {
  parentPort.postMessage({ failure: { name: error.name, message: String(error.message).slice(0, 200) } });
}
