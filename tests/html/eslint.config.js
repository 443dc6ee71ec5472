import js from '@eslint/js';

export default [
  js.configs.recommended,
  {
    rules: {
      // tsc knows the globals of the browser and of Node, and checks this.
      'no-undef': 'off',
      eqeqeq: 'error',
      'max-len': ['error', 100],
      'no-eval': 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      semi: 'error',
      'no-restricted-properties': ['error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) =>
          ({ property, message: 'Labels must stay text: build elements with dom.js.' }))],
    },
  },
];
