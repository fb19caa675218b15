import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["lib"] },
  js.configs.recommended,
  ...typescript.configs.strict.map((config) => ({ ...config, files: ["src/**/*.ts"] })),
  { files: ["test/**/*.js"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
];
