export { runsTools } from "./engine.js";
export { type ErrorCode, VshError } from "./error.js";
export type { Files } from "./files.js";
export { isComplete } from "./prompt.js";
export { init, type ModuleSource } from "./runtime.js";
export { Shell } from "./shell.js";
export { Tools } from "./tools.js";
export type * from "./types.js";
