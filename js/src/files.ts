import { check, toBytes, toText } from "./error.js";
import { call } from "./runtime.js";
import type { Data, DirEntry } from "./types.js";

/** The filesystem as scripts see it, under the same rules. */
export class Files {
  constructor(private readonly handle: number) {}

  readBytes(path: string): Promise<Uint8Array> {
    return this.at(path, "readFile");
  }

  async readText(path: string): Promise<string> {
    return toText(await this.readBytes(path));
  }

  /** Makes the folders that are missing. */
  async write(path: string, data: Data): Promise<void> {
    await this.at(path, "writeFile", toBytes(data, "data"));
  }

  list(path = "."): Promise<DirEntry[]> {
    return this.at(path, "readDir");
  }

  /** Removes a file, or a folder with all that it holds. */
  async remove(path: string): Promise<void> {
    await this.at(path, "removeAll");
  }

  private async at<T>(path: string, method: string, data?: Uint8Array): Promise<T> {
    check(typeof path === "string" && path !== "", "path must be a string that is not empty");
    return call(this.handle, method, { path }, { data });
  }
}
