const { builtins, createRequire } = load('internal/modules');

module.exports = { builtinModules: builtins, createRequire, isBuiltin: (name) => builtins.includes(name.replace(/^node:/, '')) };
