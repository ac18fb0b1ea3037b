// biome-ignore-all lint/suspicious/noTemplateCurlyInString: they are placeholders of a shell
import { expect, test } from "vitest"
import { NO_POLICY } from "../policy/policy.ts"
import { Redactor } from "./redactor.ts"

// Model-written and model-labelled, before the patterns. «…» marks what must go; all else must stay.

const redactor = new Redactor({ key: Buffer.from("key"), patterns: [], values: [] }, NO_POLICY)
const made = (alphabet) => (length) =>
  Array.from({ length }, (_, at) => alphabet[(at * 7 + 3) % alphabet.length]).join("")
const mixed = made("aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0x")
const hex = made("0a1b2c3d4e5f6789")
const upper = made("A2B3C4D5E6F7GHJKLMNPQRS")
const UUID = [8, 4, 4, 4, 12].map(hex).join("-")
const [R, P] = [`«${mixed(24)}»`, "«Tr0ub4dor»"]

const KEYS = [
  ...["sk-", "sk-proj-", "sk-ant-api03-", "sk-or-v1-", "gsk_", "xai-", "pplx-", "hf_", "r8_", "nvapi-", "tvly-"],
  ...["sk_live_", "rk_prod_", "whsec_", "ghp_", "ghs_", "github_pat_", "glpat-", "glrt-", "gldt-", "npm_", "pypi-AgE"],
  ...["dckr_pat_", "lin_api_", "ntn_", "secret_", "sq0csp-", "glsa_", "glc_", "hvs.", "dp.pt.", "pscale_pw_", "ya29."],
  ...["GOCSPX-", "ATATT3", "sntrys_", "figd_", "lsv2_pt_", "pcsk_", "xapp-1-", "xoxb-1-", "sha256~", "AKLT", "HRKU-"],
]
  .map((prefix) => prefix + mixed(44))
  .concat(
    ["shpat_", "dapi", "SK", "key-", "JDC_", "sk-"].map((prefix) => prefix + hex(32)),
    ["dop_v1_", "xkeysib-", "rubygems_", "SEC", "sbp_", "pul-"].map((prefix) => prefix + hex(64)),
    [`AKIA${upper(16)}`, `AIza${mixed(35)}`, `LTAI${mixed(20)}`, `AKID${mixed(32)}`, `NRAK-${upper(27)}`],
    [`SG.${mixed(22)}.${mixed(43)}`, `${hex(32)}-us12`, `1234567890:AA${mixed(33)}`, `${hex(32)}.${mixed(16)}`],
    [`M${mixed(23)}.${mixed(6)}.${mixed(27)}`, `abc8Q~${mixed(34)}`, `AGE-SECRET-KEY-1${upper(58)}`],
    [`bce-v3/ALTAK-${mixed(21)}/${hex(40)}`, `pat${mixed(14)}.${hex(64)}`, `${mixed(14)}.atlasv1.${mixed(64)}`],
    [`PMAK-${hex(24)}-${hex(34)}`, `pat-na1-${UUID}`, `access-production-${UUID}`, `EAAC${mixed(120)}`],
    [`-----BEGIN PGP ${"PRIVATE"} KEY BLOCK-----\n${mixed(60)}\n-----END PGP PRIVATE KEY BLOCK-----`],
  )

const NAMES =
  `token api_token apiToken APIToken bot_token id_token private_token GITHUB_TOKEN x-amz-security-token secret
  api_secret webhook_secret clientSecret AccessKeySecret SecretKey secret_key_base aws_secret_access_key appsecret apikey
  X-API-Key Ocp-Apim-Subscription-Key signing_key encryptionKey AccountKey passphrase pwd db_pass PGPASSWORD newPassword
  password_confirmation password2 password_hash credentials x-auth auth Authorization Proxy-Authorization jwt otp session_key
  http.request.header.x_api_key mch_key EncodingAESKey 密码 支付密码 密钥 访问令牌 口令 私钥 密碼`.split(/\s+/)

const TEXTS = [
  `https://api.example.com/v1?token=${R}&page=2`,
  `https://restapi.amap.com/v3/geo?key=«${hex(32)}»&city=1`,
  `https://b.s3.amazonaws.com/a?X-Amz-Expires=60&X-Amz-Signature=«${hex(64)}»`,
  `https://a.blob.core.windows.net/c?sv=2022&sig=«${mixed(30)}%3D»`,
  `https://app.example.com/callback?code=${R}&state=1`,
  `https://hooks.slack.com/services/«T0001/B0001/${mixed(24)}»`,
  `https://discord.com/api/webhooks/«123456789012/${mixed(60)}»`,
  `https://open.feishu.cn/open-apis/bot/v2/hook/«${UUID}»`,
  `https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=«${UUID}»`,
  `https://oapi.dingtalk.com/robot/send?access_token=«${hex(64)}»`,
  `https://api.telegram.org/bot«1234567890:AA${mixed(33)}»/getMe`,
  `redis://:${P}@cache:6379`,
  "mongodb+srv://ann:«p@ss!w0rd»@db.example.com/shop",
  `https://«${hex(32)}»@o1.ingest.sentry.io/2`,
  `root:${P}@tcp(db:3306)/shop`,
  `Server=db;User Id=sa;Password=«a b!c1»;Encrypt=true`,
  `AccountName=a;AccountKey=«${mixed(40)}+/==»;EndpointSuffix=core`,
  `password = ${P}`,
  "password=«sunshine»",
  "db:\n  password: «sunshine»\n  port: 5432",
  `password: "«correct horse battery staple»"`,
  `{'user': 'ann', 'pwd': '«sunshine»'}`,
  `'secret' => '${P}',`,
  `config["api_key"] = "${R}"`,
  `export GITHUB_TOKEN=${R}`,
  `MAILGUN_KEY=${R}`,
  `<password>${P}</password>`,
  `<add key="Password" value="${P}" />`,
  `- name: DB_PASSWORD\n  value: ${P}`,
  `**Password:** ${P}`,
  `| password | ${P} |`,
  `login --password ${P} --verbose`,
  `login --api-key=${R}`,
  `mysql -u root -p${P} shop`,
  `sshpass -p ${P} ssh host`,
  `docker login -u ann -p ${P}`,
  `redis-cli -h db -a ${P}`,
  `curl -u bob:${P} https://example.com`,
  `curl -s --user 'bob:${P}' https://example.com`,
  `CREATE USER ann IDENTIFIED BY '${P}';`,
  `ALTER ROLE ann WITH PASSWORD '«sunshine»';`,
  `machine example.com login ann password ${P}`,
  `curl -H "Authorization: Token ${R}"`,
  `Authorization: ${R}`,
  `X-Auth-Token: ${R}`,
  `Cookie: a=1; sid=${R}; theme=dark`,
  `Set-Cookie: session=${R}; Path=/; Max-Age=31536000`,
  `my password is ${P}`,
  `My password is ${P}.`,
  "my password is «sunshine»",
  "the password is «hunter2», thanks",
  `The password for my account is ${P}`,
  `Change my password to «N3w!pass#» please`,
  `log in with password ${P}`,
  `Here is my API key: ${R}`,
  `the access token is ${R}`,
  "My PIN is «4821».",
  "Your verification code is «493817»",
  "«493817» is your verification code",
  "card ending 4242, CVV «737»",
  "OTP: «493817»",
  `我的密码是${P}，请帮我登录`,
  `密码为 ${P}`,
  "把密码改成«abc12345»吧",
  "密码换成了«Sun#2020»",
  "密码设的是«hello123»",
  "我的密码为«８８８８８８»",
  "«Zhang123»是我的密码",
  "The password I use is «Falcon_99»",
  "I typed «Blue42sky» as my password",
  "Password - «Qwerty99»",
  `my pass is ${P}.`,
  "password '«letmein»' does not work",
  "the password you gave me («Xk29!pq») fails",
  "the password I set, «Blue42sky», is refused",
  "login is bob / «hunter22»",
  "username and password are ann / «Qq778899».",
  "username jdoe password «qwerty»",
  "I tried logging in with «Passw0rd!» and it failed",
  "my passphrase is «correct horse battery staple»",
  "My password is «blue monkey river» and I cannot log in.",
  "seed phrase: «about zoo any one wrong cat lamp river only stone apple milk»",
  "密码我设的是«woaini1314»",
  "账号密码是 lisi / «Qq778899»",
  "密码（«Zx9981»）不对",
  "支付密码六位数 «884213»",
  "账号ann密码«abc12345»",
  `Password:\n${P}`,
  `密码如下：\n\n${P}\n请查收`,
  `Here is the token:\n\`\`\`\n${R}\n\`\`\``,
  `The password is:\n${P}`,
  `password: |\n  ${P}\nport: 1`,
  `Password for user ann@example.com: ${P}`,
  `API key for production: ${R}`,
  `password -> ${P}`,
  `password\t${P}`,
  `密码\u3000${P}`,
  `新密码我想用${P}`,
  "我收到的验证码好像是«493817»",
  `use this key: ${R}`,
  `我的key是${R}`,
  "邮箱授权码：«qwmzkdhrtplxvbnc»",
  `define('DB_PASSWORD', '${P}');`,
  `headers.set("X-Api-Key", "${R}")`,
  `source.setPassword("${P}")`,
  `get(url, auth=("ann", "${P}"))`,
  `const apiKey: string = "${R}"`,
  `API_KEY_OPENAI=${R}`,
  `jdbc:oracle:thin:scott/${P}@db:1521`,
  `echo "ann:${P}" | chpasswd`,
  `echo ${P} | sudo -S ls`,
  `mongosh -u ann -p ${P}`,
  `sqlcmd -U sa -P ${P}`,
  `requirepass ${P}`,
  `用户名和密码分别是ann和${P}`,
  `my credentials are ann and ${P}`,
  `cd app\ncurl -u "bob:${P}" https://example.com`,
  `cd app\nmysql -u root -p"${P}" shop`,
  `<input name="csrf_token" type="hidden" value="${R}">`,
  `next=%2Fa%3Ftoken%3D${R}%26page%3D2`,
  `&quot;password&quot;:&quot;${P}&quot;`,
  `id,user,password\n1,ann2024,${P}\n2,bob2024,"«hunter22»"\n\nDone,now2024x,later2024`,
  `| 用户 | 密码 |\n|---|---|\n| ann2024 | ${P} |`,
  ` user | api_key\n------+---\n ann2024 | ${R}\n(1 row)`,
  "支付密码：«135790»",
  "验证码是«493817»，5分钟内有效",
  "口令是“«芝麻开门»”",
  `我的密钥是 ${R}`,
  `token是${R}`,
  `log: {"body":"{\\"password\\":\\"${P}\\"}"} end`,
]

const DATA = [
  { pin: "«4821»", cvv: "«737»", 验证码: "«493817»", sms_code: "«493817»", amount: "4821.50" },
  { credentials: { username: "ann2024", value: R, type: "oauth2" } },
  { password: { old: "«sunshine»", new: P } },
  {
    headers: [
      { name: "X-Api-Key", value: R },
      { name: "Accept", value: "text/html" },
    ],
  },
  { headers: [["authorization", `Bearer ${R}`]] },
  { argv: ["login", "--password", P] },
  { cookies: { sid: R, theme: "dark" } },
  { api_keys: [R] },
  { selector: "input[type=password]", text: P },
  { element: "Password field", ref: "e4", text: "«sunshine»" },
  { name: "f2", label: "密码", value: P },
  { DB_PASSWORD_READONLY: P, password: "«$unshine»", pwd: "«yourmom»" },
  { auth: { customer: "C10023", level: "level2", key: P, bearer_value: R, other: R } },
  ...[
    ["请问您的密码是？", P],
    ["麻烦说一下支付密码", "«493817»"],
    ["您的验证码是多少呢", "«４９３８１７»"],
    ["请提供您的手机号和验证码", "13812345678，«493817»"],
    ["Could you verify your PIN?", "«4821»"],
    ["Please provide your order number and PIN.", "Order 1234567, «4821»"],
    ["What would you like your new password to be?", P],
  ].map(([question, answer]) => [
    { kind: "model", text: question },
    { kind: "user", text: answer },
  ]),
  { body: JSON.stringify({ inner: JSON.stringify({ token: R }) }) },
  [
    { role: "assistant", content: "Please enter your password." },
    { role: "user", content: P },
  ],
  [
    { kind: "model", text: "What is your password?" },
    { kind: "user", text: "«sunshine»" },
  ],
  [
    { kind: "model", text: "Could you give me your PIN?" },
    { kind: "user", text: "Sure, it's «4821»." },
  ],
  [
    { role: "assistant", parts: [{ type: "text", content: "请输入您收到的验证码。" }] },
    { role: "user", parts: [{ type: "text", content: "是«493817»" }] },
  ],
]

const HARMLESS = [
  ...[
    "my password is wrong",
    "http://localhost:8080/users/ann@example.com",
    "My password is not working and the token is expired.",
    "The password is case-sensitive. Your password was reset.",
    "My password is too short, and the password is 8 characters long",
    "I forgot my password. Order W1234567 is late",
    "Password: required",
    "my boarding pass is AB1234, and my pass is expired",
    "My password is stored in Chrome. The password is giving me trouble. My password is wrong every time.",
    "Enter a password (optional) or a password (8-20 characters), then call password(user_input2)",
    "login is slow / broken, and login: https://example.com/a1b2c3",
    "I log in with Office365. Or I sign in with ann2@example.com",
    "user jdoe password changed.",
    "my pass is [redacted], login is bob / [redacted], log in with [redacted]#2",
    "密码我忘了订单号是W1234567",
    "Password must be 8-20 characters",
    "密码是多少",
    "我的密码是错的，验证码是6位数字",
    "密码错误3次，订单号A12345678",
    "验证码5分钟内有效",
    "The secret is patience. The key is consistency.",
    "The token limit is 128000, and the first token: 350ms",
    "?page_token=CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA&max_tokens=4096",
    "password = request.form['password']",
    "connect(user=user, password=password, token=self.token)",
    "def login(password: str, token: Optional[str] = None):",
    "token = get_token()",
    "if password == other:",
    "API_KEY=$API_KEY PASSWORD=${DB_PASSWORD} TOKEN=<your-token> SECRET={{ secret }}",
    'api_key="YOUR_API_KEY" password="********"',
    "PWD=/home/ann/project",
    "sorted(rows, key=lambda row: row.id2)",
    "postgres://ann:${PASSWORD}@db/shop and ssh://git@example.com/a",
    "mkdir -p build2 && docker run -u 1000:1000 -p 8080:80 app",
    "Set pin 13 high. The zip code is 94110, and the error code is 40013. Promo code: SAVE2024",
    "boarding pass: AB1234, passenger: Ann, passport: E12345678",
    "sk-learn-tutorial-2024-notes and hf_hub_download_with_retries_2",
    `commit ${hex(40)}, request ${UUID}, call_${mixed(24)}, re_${mixed(24)}, pk_live_${mixed(24)}`,
    "prior authorization: PA-2024-00123",
    "Cookie: chocolate chip",
    "Please send the verification code to 13812345678. I sent the password to ann2@example.com",
    "My password was changed 2024-05-01",
    "Reset password: https://example.com/reset2",
    "http://localhost:3000?email=ann@example.com",
    '"jsonwebtoken": "^9.0.2", token = tokens[i+1]',
    "if not password:\n    raise_error2()\n",
    "password:\n  minLength2:\n    8",
    'row.get("password", "password2") or form.pop("token", "default")',
    "def f(\n  user, password,\n  first2024, other2024,\n)",
  ],
  { max_tokens: 4096, "gen_ai.usage.input_tokens": 123456, token_count: 123456, time_to_first_token: 123456 },
  { page_token: mixed(24), next_token: mixed(24), nextPageToken: mixed(24), continuationToken: mixed(24) },
  { prior_authorization: "PA-2024-00123", authorization: "approved", authorization_code: "A12345" },
  { secret_santa: "Ann2024", secret_name: "prod/db2", token_type: "Bearer", password_policy: "min8chars" },
  { token: "USDC", eos_token: "<|im_end|>", tokens: ["Hello", "world2024x"], auth: "oauth2", credentials: "include" },
  { key: "PROJ-1234", idempotency_key: UUID, public_key: mixed(40), cache_key: hex(32), session_id: UUID },
  { pin: 13, pincode: "560001", code: "493817", zip_code: "94110", has_password: true, cookie: "oatmeal" },
  { password: { type: "string", description: "The user's password", minLength: 8 }, required: ["password", "user2"] },
  { errors: { password: "must be at least 8 characters", 密码: "不能为空" }, password: "" },
  { authorization: { amount: 125000, code: "A12345", merchant: "M-10023" }, token: { balance: 1250000 } },
  { credentials: { customer: "C10023", phone: "13812345678" }, password: "updated" },
  ...[
    ["I need to verify you before I change the password. What is your user ID?", "mia_li_3668"],
    ["I will send a verification code. What is your phone number?", "4155550123"],
    ["I have sent a password link. Anything else?", "Refund W1234567 please"],
    ["我们会发送验证码，请提供手机号", "13812345678"],
  ].map(([question, answer]) => [
    { kind: "model", text: question },
    { kind: "user", text: answer },
  ]),
  { credentials: "MD, PhD", signature: mixed(60) },
  [
    { kind: "model", text: "What is your password?" },
    { kind: "user", text: "I forgot it" },
  ],
  [
    { kind: "model", text: "What is your password?" },
    { kind: "user", text: "No" },
  ],
  [
    { kind: "model", text: "Your password was reset. What is your order id?" },
    { kind: "user", text: "W1234567" },
  ],
  [
    { kind: "model", text: "Would you like to reset your password?" },
    { kind: "user", text: "Absolutely" },
  ],
  [
    { kind: "model", text: "请输入密码" },
    { kind: "user", text: "我忘了" },
  ],
]

const HIDDEN = [
  ...KEYS.map((key) => `It was «${key}», I think`),
  ...NAMES.map((name) => ({ [name]: R })),
  ...TEXTS,
  "postgres://app:«Zx9/kq+Lm2»@db.example.com/shop",
  "2FA: «482913»",
  ...["Xk3'mq9z", "Xk3<mq9z", "Xk3\\mq9z"].map((password) => `password=«${password}» and more`),
  { password: "«my dog is the best of all»" },
  { columns: ["id", "api_key"], rows: [[7, R]] },
  ...DATA,
]

test.each(HIDDEN.map((one) => JSON.stringify(one)))("%s loses what is marked, and no more", (marked) => {
  const json = marked.replace(/[«»]/g, "")
  const [redacted] = redactor.all([JSON.parse(json)])
  expect(JSON.stringify(redacted).replace(/\[redacted:[a-z+]+\]/g, "■")).toBe(marked.replace(/«.*?»/g, "■"))
  // Telemetry holds JSON in texts, and is itself searched as JSON.
  for (const text of [json, JSON.stringify(json)]) expect(redactor.mayChange(text)).toBe(true)
  expect(redactor.all([redacted])).toEqual([redacted])
})

test.each(HARMLESS.map((one) => JSON.stringify(one)))("%s is left as it is", (json) => {
  expect(redactor.all([JSON.parse(json)])).toEqual([JSON.parse(json)])
})
