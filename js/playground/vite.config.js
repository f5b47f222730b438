import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { env } from "node:process";

// Where toolbox/build leaves the standard tool pack. Its files are served beside the page.
const pack = `${env.VSH_TOOLBOX ?? `${env.XDG_CACHE_HOME ?? `${homedir()}/.cache`}/vsh-toolbox`}/pack`;
const hasToolbox = existsSync(`${pack}/SIZES`);

export default { base: "./", publicDir: hasToolbox && pack, define: { "import.meta.env.HAS_TOOLBOX": hasToolbox } };
