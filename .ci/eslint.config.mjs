import js from "@eslint/js";
import globals from "globals";

export default [
  // The fixtures hold faults on purpose.
  { ignores: ["target/", "tests/fixtures/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
];
