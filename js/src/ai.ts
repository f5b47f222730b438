// vsh's tools for Vercel's AI SDK. The package "ai" is needed only by those who import this file.
import { jsonSchema, tool, type ToolSet } from "ai";
import type { Tools } from "./tools.js";
import type { ToolResult } from "./types.js";

/** Returns what generateText, streamText and agents take as `tools`. The model sees each result's text, or its image. */
export function toolsForAI(tools: Tools): ToolSet {
  return Object.fromEntries(tools.list.map(({ name, description, inputSchema }) => [
    name,
    tool<unknown, ToolResult>({
      description,
      inputSchema: jsonSchema(inputSchema),
      execute: (input, { abortSignal }) => tools.call(name, input, abortSignal),
      toModelOutput({ output: { text, image, isError } }) {
        if (!image) return { type: isError ? "error-text" : "text", value: text };
        return { type: "content", value: [{ type: "text", text }, { type: "image-data", data: image.base64, mediaType: image.mimeType }] };
      },
    }),
  ]));
}
