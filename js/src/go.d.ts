// scripts/build makes go.js from the Go toolchain's wasm_exec.js.
export interface Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

export function install(scope: object): new () => Go;
