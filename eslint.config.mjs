import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";
import { importRules } from "./scripts/import-rules.mjs";

const tests = ["**/*.test.ts", "test/**"];

export default defineConfig(
  { ignores: ["dist", "**/generated"] },
  js.configs.recommended,
  typescript.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      "@typescript-eslint/consistent-type-imports": ["error", { disallowTypeAnnotations: false }],
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      // `return refuse(…)` is how a function with no result ends early here.
      "@typescript-eslint/no-confusing-void-expression": "off",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      // With noUncheckedIndexedAccess, `!` marks an index that the code around it has bounded.
      "@typescript-eslint/no-non-null-assertion": "off",
      // A signal's reason may be any value, and operations reject with it unchanged.
      "@typescript-eslint/prefer-promise-reject-errors": ["error", { allowThrowingUnknown: true }],
    },
  },
  ...importRules(tests),
  {
    files: [...tests, "**/*.{js,mjs,cjs}"],
    extends: [typescript.configs.disableTypeChecked],
    rules: { "@typescript-eslint/explicit-function-return-type": "off", "no-undef": "off" },
  },
  // A thrown string is reported with no stack, which is how an example refuses its input.
  { files: ["examples/**"], rules: { "@typescript-eslint/only-throw-error": "off" } },
  { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
);
