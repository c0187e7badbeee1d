import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022 },
    rules: {
      // The type checker knows the browser's globals, and finds undefined names.
      "no-undef": "off",
      eqeqeq: "error",
      "max-len": ["error", 100],
      "max-lines-per-function": ["error", 50],
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      // Names in a profile are untrusted, and must never be read as markup.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
];
