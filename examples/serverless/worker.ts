// The handler as a Cloudflare Worker. With the npm package installed here, deploy it with: npx wrangler deploy
import { init } from "vsh";
import module from "vsh/vsh.wasm";
import handler from "./handler.js";

await init(module);

export default handler;
