// Serves fetch.go. Only requests that the shell's rules allow come here, and each redirect is judged anew.
import { messageOf } from "./error.js";
import { nodeModule } from "./node.js";

interface Exchange {
  stop: AbortController;
  body?: ReadableStreamDefaultReader<Uint8Array>;
}

/** Fetch sets these itself, and Node's refuses a request that has some of them. */
const managedHeaders = new Set(["Host", "Connection", "Content-Length", "Transfer-Encoding", "Expect", "Accept-Encoding"]);

export function networkServices(custom: typeof fetch | undefined): Record<string, (...args: never[]) => unknown> {
  const exchanges = new Map<number, Exchange>();
  return {
    /** Returns a host's addresses with spaces between, or none if they cannot be known or are the custom fetch's affair. */
    async lookup(host: string): Promise<string> {
      const found = custom ? [] : await nodeModule("dns")?.promises.lookup(host, { all: true });
      return (found ?? []).map(({ address }) => address).join(" ");
    },

    async send(id: number, method: string, url: string, header: string, body: Uint8Array<ArrayBuffer> | null): Promise<string> {
      const exchange: Exchange = { stop: new AbortController() };
      exchanges.set(id, exchange);
      const headers = Object.entries(JSON.parse(header) as Record<string, string[] | null>)
        .filter(([name]) => !managedHeaders.has(name))
        .flatMap(([name, values]) => (values ?? []).map((value): [string, string] => [name, value]));
      const request = new Request(url, { method, headers, body, redirect: "manual", credentials: "omit", signal: exchange.stop.signal });
      const response = await (custom ?? fetch)(request).catch((thrown: unknown) => {
        throw new Error(`unreachable: ${messageOf(thrown)}`);
      });
      if (response.type === "opaqueredirect") throw new Error("the server redirects, and a browser does not tell where to");
      exchange.body = response.body?.getReader();
      return JSON.stringify({ status: response.status, headers: [...response.headers] });
    },

    /** Returns the next chunk of a body, or nothing at its end. */
    async receive(id: number): Promise<Uint8Array | undefined> {
      return (await exchanges.get(id)?.body?.read())?.value;
    },

    end(id: number): void {
      exchanges.get(id)?.stop.abort();
      exchanges.delete(id);
    },
  };
}
