// Stands in for the entry of yoga-layout, which awaits its WebAssembly at the top level. CommonJS cannot do that.
import loadYoga, { wasmUrl } from "../../node_modules/yoga-layout/dist/binaries/yoga-wasm-base64-esm.js";
import wrapAssembly from "../../node_modules/yoga-layout/dist/src/wrapAssembly.js";

// Emscripten calls this hook if it is there, and adds its exports to the same object.
const assembly = {
  instantiateWasm(imports, receive) {
    const bytes = Buffer.from(wasmUrl.split(",")[1], "base64");
    const instance = new WebAssembly.Instance(new WebAssembly.Module(bytes), imports);
    receive(instance);
    return instance.exports;
  },
};
loadYoga(assembly);

export default wrapAssembly(assembly);
