import js from '@eslint/js';

const ofNode = { process: 'readonly', Buffer: 'readonly', __dirname: 'readonly' };

export default [
  js.configs.recommended,
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' }, rules: { 'no-control-regex': 'off' } },
  // These run in the real Node. The others have only what the engine gives them.
  { files: ['extract*.js'], languageOptions: { globals: ofNode } },
];
