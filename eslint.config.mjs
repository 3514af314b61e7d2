// Holds the page's scripts to the oldest browser that package.json names.
import js from "@eslint/js";
import compat from "eslint-plugin-compat";
import esX from "eslint-plugin-es-x";
import globals from "globals";

// The compatibility plugin cannot tell an object's type, so it misses newer methods.
const NEWER_METHODS = ["replaceChildren", "showPopover", "hidePopover", "randomUUID", "ariaLabel"];

export default [
  js.configs.recommended,
  compat.configs["flat/recommended"],
  esX.configs["flat/restrict-to-es2020"],
  {
    languageOptions: { ecmaVersion: 2020, globals: globals.browser },
    settings: { "es-x": { aggressive: true }, lintAllEsApis: true },
    rules: {
      "no-restricted-properties": ["error", ...NEWER_METHODS.map((property) => ({ property }))],
      // These would take every array method for the iterator method of the same name.
      ...Object.fromEntries(
        Object.keys(esX.rules)
          .filter((name) => name.startsWith("no-iterator-prototype-"))
          .map((name) => [`es-x/${name}`, "off"]),
      ),
    },
  },
];
