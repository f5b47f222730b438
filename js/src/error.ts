export type ErrorCode =
  | "bad_request"
  | "no_such_file"
  | "denied"
  | "disk_full"
  | "io"
  | "conflict"
  | "nothing_to_undo"
  | "bad_state"
  | "canceled"
  | "closed"
  | "load_failed"
  | "internal";

/** What every promise of this package rejects with. A script that fails is a result, not an error. */
export class VshError extends Error {
  override readonly name = "VshError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function check(condition: boolean, message: string): asserts condition {
  if (!condition) throw new VshError("bad_request", message);
}

export function checkObject(value: unknown, name: string): void {
  check(Object.prototype.toString.call(value) === "[object Object]", `${name} must be a plain object`);
}

export function toBytes(data: unknown, name: string): Uint8Array {
  if (typeof data === "string") return new TextEncoder().encode(data);
  check(data instanceof Uint8Array, `${name} must be a string or a Uint8Array`);
  return data;
}

export function toText(data: Uint8Array): string {
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(data);
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
