import { join } from "node:path"
import { defineConfig } from "vite"
import { licenceNotices } from "../scripts/licence-notices.ts"

/** One script and one style sheet, with the font inside, so that `--html` can hold the very same app. */
export default defineConfig({
  root: import.meta.dirname,
  logLevel: "warn",
  publicDir: false,
  build: {
    outDir: "../dist/web",
    emptyOutDir: false,
    target: ["chrome123", "firefox128", "safari17.5"],
    assetsInlineLimit: () => true,
    cssCodeSplit: false,
    modulePreload: false,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1600,
    rolldownOptions: {
      input: join(import.meta.dirname, "main.tsx"),
      output: { entryFileNames: "app.js", assetFileNames: "app[extname]", codeSplitting: false },
      // "use client" means nothing to an app that is all in the browser.
      onwarn: (warning, warn) => warning.code === "MODULE_LEVEL_DIRECTIVE" || warn(warning),
    },
  },
  plugins: [licenceNotices("@fontsource-variable/inter")],
})
