import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: ["**/dist", "build"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  { languageOptions: { globals: { WebAssembly: "readonly" } } },
];
