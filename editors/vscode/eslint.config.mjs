import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["dist"] },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    // The page's files share one scope, so a name may be used only in another.
    files: ["src/page/script/*.js"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { sourceType: "script", parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/no-unused-vars": ["error", { vars: "local" }] },
  },
);
