import { check } from "./error.js";
import { call } from "./runtime.js";

/** Tells whether text that a person has entered, with its last newline, can be run, or a prompt should ask for another line. */
export async function isComplete(text: string): Promise<boolean> {
  check(typeof text === "string", "text must be a string");
  return call(0, "isComplete", { text });
}
