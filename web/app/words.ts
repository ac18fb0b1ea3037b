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
    "The token chooses the project. To make one, run this where the server was started, with your project’s name in place of default.",
    "令牌决定你进入哪个项目。如需创建，请在启动服务器的目录中运行以下命令，并将 default 换成你的项目名。",
  ],
  tokenOfServer: [
    "If the server was started with NOFLUKE_TOKEN, that opens the project default. If it was started with --store, add the same to the command.",
    "若启动服务器时设置了 NOFLUKE_TOKEN，用它可进入 default 项目。若启动时指定了 --store，请在命令中加上同样的参数。",
  ],
  wrongToken: [
    "The server does not accept that token. It may be mistyped or revoked, or be of another store.",
    "服务器不接受该令牌：可能输入有误、已被吊销，或属于另一个存储。",
  ],
  ingestToken: [
    "That token can only send telemetry and scores. Sign in with one whose scope is read or write.",
    "该令牌只能上报遥测数据和评分。请使用权限为 read 或 write 的令牌登录。",
  ],
  revoked: [
    "You were signed out, as the server no longer accepts your token.",
    "服务器已不再接受你的令牌，因此你已退出登录。",
  ],
  project: ["Project", "项目"],
  readOnly: ["read only", "只读"],
  onlyReads: ["This token can only read", "此令牌只有读取权限"],
  onlyReadsHelp: [
    "Reviewing stores your answers, so it needs a token that can write. Make one where the server was started, then sign out and sign in with it.",
    "标注需要保存你的回答，因此要用有写入权限的令牌。请在启动服务器的目录中创建一个，再用它重新登录。",
  ],
  promoteNeedsWrite: [
    "To promote this run, sign in with a token that can write.",
    "要转为回归用例，请用有写入权限的令牌登录。",
  ],
  putToken: [
    "Run the first command where the server was started, and put what it prints in place of TOKEN.",
    "请在启动服务器的目录中运行第一条命令，并用它输出的令牌替换 TOKEN。",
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
