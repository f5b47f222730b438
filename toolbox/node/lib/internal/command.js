// node's command line.
const usage = `Usage: node [options] [FILE | -e CODE | -p CODE | -] [ARG...]

This is QuickJS ${native.version} with a part of Node's library, and not Node itself.

  -e, --eval CODE      run CODE
  -p, --print CODE     run CODE and print its value
  -c, --check          only check the syntax of FILE
  -r, --require NAME   load a module first
  --input-type=TYPE    take CODE or standard input as "module" or "commonjs"
  -v, --version        print the version

Modules: `;

function finish(fd, text, status) {
  native.write(fd, `${text}\n`, -1);
  native.exit(status);
}

function parse(args) {
  const options = { preload: [] };
  while (args[0]?.startsWith('-') && args[0] !== '-') {
    const arg = args.shift(), cut = arg.startsWith('--') ? arg.indexOf('=') : -1;
    const name = cut < 0 ? arg : arg.slice(0, cut);
    const value = () => (cut < 0 ? args.shift() : arg.slice(cut + 1)) ?? finish(2, `node: ${name} requires an argument`, 9);
    switch (name) {
      case '--': return options;
      case '-e': case '--eval': options.code = value(); break;
      case '-p': case '-pe': case '--print':
        options.print = true;
        if (cut >= 0 || (args.length && !['-e', '--eval'].includes(args[0]))) options.code = value();
        break;
      case '-c': case '--check': options.check = true; break;
      case '-r': case '--require': options.preload.push(value()); break;
      case '--input-type': options.type = value(); break;
      case '--no-warnings': case '--no-deprecation': break;
      case '-v': case '--version': finish(1, `QuickJS ${native.version} with a part of Node's library (vsh)`, 0); break;
      case '-h': case '--help': finish(1, usage + load('internal/modules').builtins.join(' '), 0); break;
      default: finish(2, `node: ${name} is not supported in vsh`, 9);
    }
  }
  return options;
}

module.exports = () => {
  const args = native.argv.slice(1), options = parse(args), modules = load('internal/modules');
  const fromFile = options.code === undefined && args.length > 0 && args[0] !== '-';
  if (fromFile) args[0] = load('path').resolve(args[0]);
  native.scriptArguments = args;
  const name = options.code === undefined ? '[stdin]' : '[eval]', path = `${native.getcwd()}/${name}`;
  const require = modules.createRequire(path);
  options.preload.forEach((module) => require(module));
  if (fromFile) return modules.runFile(args[0], options.check);

  const code = options.code ?? load('fs').readFileSync(0, 'utf8');
  if (options.type ? options.type === 'module' : modules.needsModule(code)) return modules.runModule(code, path, options.check);
  if (options.check) return modules.compile(code, name);
  for (const builtin of modules.builtins) {
    if (!(builtin in globalThis)) native.defineLazily(builtin, () => require(builtin));
  }
  const exports = {};
  Object.assign(globalThis, { require, exports, module: { exports }, __filename: name, __dirname: '.' });
  const value = native.evaluate(code, name);
  if (options.print) console.log(value);
};
