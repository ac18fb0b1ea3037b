import { readFile } from "node:fs/promises"
import type { Language } from "../../messages/language.ts"

/** The built web app lies beside the bundles in `dist`. */
export function appFile(name: "app.js" | "app.css"): Promise<string> {
  return readFile(new URL(`./web/${name}`, import.meta.url), "utf8")
}

/** What the app may load and reach. Whatever a run holds, no other script runs and no other host is asked. */
export function contentPolicy(sources: { script: string; style: string; connect: string }): string {
  return `default-src 'none'; script-src ${sources.script}; style-src ${sources.style}; connect-src ${sources.connect}; img-src data:; font-src data:; base-uri 'none'; form-action 'none'`
}

const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 20 20'%3E%3Ccircle cx='5' cy='5' r='4.3' fill='%2315803d'/%3E%3Cpath d='M15 .6l4.8 8.4h-9.6z' fill='%23d97706'/%3E%3Cpath d='M5 10.3l4.7 4.7-4.7 4.7-4.7-4.7z' fill='%232563eb'/%3E%3Crect x='11' y='11' width='8' height='8' rx='1.5' fill='%23dc2626'/%3E%3C/svg%3E"

const NO_SCRIPT = {
  en: "This page needs JavaScript. Where a CI server blocks it, download the file and open it.",
  zh: "此页面需要 JavaScript。如果 CI 服务器禁用了它，请下载文件后再打开。",
}

/** A page, up to where its scripts go. */
export function pageStart(head: string, language: Language = "en"): string {
  return `<!doctype html>
<html lang="${language === "en" ? "en" : "zh-CN"}">
<meta charset="utf-8">
${head}
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="${ICON}">
<title>nofluke</title>
<body>
<div id="app"></div>
<noscript>${NO_SCRIPT.en} <span lang="zh-CN">${NO_SCRIPT.zh}</span></noscript>
`
}
