import { bilingual } from "../../src/messages/language.ts"

export const w = bilingual({
  pages: ["Pages", "页面"],
  skip: ["Skip to the content", "跳到正文"],
  otherLanguage: ["中文", "English"],
  dark: ["Switch to the dark theme", "切换到深色主题"],
  light: ["Switch to the light theme", "切换到浅色主题"],
  signIn: ["Sign in", "登录"],
  signOut: ["Sign out", "退出登录"],
  token: ["Token", "令牌"],
  tokenHelp: [
    "This server needs its token: the value of NOFLUKE_TOKEN where it was started.",
    "此服务器需要令牌，即启动时 NOFLUKE_TOKEN 的值。",
  ],
  wrongToken: [
    "The server does not accept that token. Use NOFLUKE_TOKEN, not the ingest token.",
    "服务器不接受该令牌。请使用 NOFLUKE_TOKEN，而不是上报令牌。",
  ],
  noPage: ["There is no such page", "没有这个页面"],
  noPageHelp: ["Check the address, or start again from the first page.", "请检查地址，或回到首页。"],
  firstPage: ["First page", "首页"],
  broken: ["This page could not be drawn", "无法显示此页面"],
  brokenHelp: [
    "Reload it. If that does not help, nofluke show prints the same data.",
    "请重新加载。若仍无效，可用 nofluke show 查看相同的数据。",
  ],
})
