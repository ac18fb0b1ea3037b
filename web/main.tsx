import "./styles/theme.css"
import "./styles/controls.css"
import "./styles/layout.css"
import { createRoot } from "react-dom/client"
import { App } from "./app/app.tsx"
import { startLanguage } from "./app/language.ts"

startLanguage().then(() => createRoot(document.getElementById("app") as HTMLElement).render(<App />))
