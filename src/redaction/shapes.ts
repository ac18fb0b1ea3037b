import { matchesOf, type Place } from "./tokens.ts"

// Here and in the other patterns, `x{7}x+` stands for `x{8,}`, which overflows V8's stack on a value of some megabytes.

const alternatives = (list: string): string => list.trim().split(/\s+/).join("|")

/** What issuers put before `_`, `-`, `.` or `~` at the start of a key, and nothing else starts with. */
const PREFIXES = alternatives(String.raw`
  sk [sr]k_(?:live|test|prod) whsec gsk xai pplx hf api_org r8 nvapi tvly csk pcsk lsv2 jina nfk
  gh[pousr] github_pat gl(?:pat|dt|rt|cbt|ptt|ft|ffct|imt|agent|oas|soat|sa|c) npm pypi rubygems dckr_(?:pat|oat) CLOJARS
  xox[abeoprs] xapp shp(?:at|ca|pa|ss) sq0(?:atp|csp) do[opr]_v1 lin_(?:api|oauth) ntn figd sntry[su] sbp sb_secret
  hv[sbr] dp\.(?:pt|st|sa|ct) pscale_(?:tkn|pw|oauth) ya29 GOCSPX HRKU NR(?:AK|II|JS|AA) PMAK pnu pul rdme p8e ops
  xkeysib xsmtpsib shippo_(?:live|test) duffel_(?:live|test) FLWSECK(?:_TEST)? fo1 fm[12][ar]? fio-u dnkey tfp tk-us sgp
  sq[upa] sm_[aps]at tskey nfp phx bkua CCIPAT CFPAT dt0c01 SG pat-(?:na|eu)\d access-(?:sandbox|development|production)
  AGE-SECRET-KEY bedrock-api-key JDC ALTAK`)

const SHORTEST_KEY = 19
const STARTS = String.raw`(?<![A-Za-z\d_-](?<!\\[nrt]|%[\dA-F]{2}))`
const ENDS = String.raw`(?![A-Za-z\d])`

/** Found from the separator, which is far quicker than trying each prefix at each word. */
const PREFIXED = new RegExp(
  String.raw`[-_.~](?=[\w.+/-]{16})(?<=${STARTS}(?<before>${PREFIXES}).)[\w-]+(?:[.+/][\w-]{6}[\w-]*){0,20}={0,2}`,
  "g",
)

/** Each starts with some fixed text, by which the search skips ahead. The group `before` is also part of the key. */
const FORMS = [
  String.raw`${STARTS}(?:A[KS]IA|ABIA|ACCA)[A-Z\d]{16}${ENDS}`,
  String.raw`${STARTS}(?:AIza|LTAI|AK(?:ID|LT|TP|Cp)|AT(?:ATT|CTT|BB)|AQVN|EZ[AT]K|GR1348941)[\w-]{15}[\w=-]+`,
  String.raw`${STARTS}(?:ABSK|EAA[A-Z]|cmVmdGtu|eyJrIjoi)[\w+/-]{55}[\w+/-]+={0,2}`,
  String.raw`${STARTS}(?:SK|SEC|dapi|key-)[\da-f]{31}[\da-f]+(?:-\d)?${ENDS}`,
  String.raw`${STARTS}(?:secret_[A-Za-z\d]{39}[A-Za-z\d]+|sha256~[\w-]{42}[\w-]+|1//0[\w-]{39}[\w-]+)`,
  String.raw`${STARTS}bce-v3/[\w-]{10,60}/\w{20,80}`,
  String.raw`${STARTS}eyJ[\w-]{7}[\w-]+\.(?:eyJ[\w-]{7}[\w-]+\.[\w-]*|[\w-]*(?:\.[\w-]{8}[\w-]*){3})`,
  // Telegram, Microsoft Entra and Mailchimp.
  String.raw`:AA(?<=(?<!\d)(?<before>\d{6,12}):AA)[\w-]{30,40}`,
  String.raw`Q~(?<=${STARTS}(?<before>[\w.~]{3}\d)Q~)[\w.~-]{30,36}`,
  String.raw`-us\d\d?${ENDS}(?<=${STARTS}(?<before>[\da-f]{32})-us\d\d?)`,
  // Zhipu, Airtable, Terraform, Mapbox and Discord.
  String.raw`\.(?=[\w-]{6})(?:${[
    String.raw`[A-Za-z\d]{16}${ENDS}(?<=${STARTS}[\da-f]{32}\..{16})`,
    String.raw`[\da-f]{64}(?<=${STARTS}pat\w{14}\..{64})`,
    String.raw`atlasv1\.[\w=-]{60,90}`,
    String.raw`(?<=${STARTS}[MNO][\w-]{23,27}\.)(?=[\w.-]{0,40}\d)[\w-]{6}\.[\w-]{27,40}`,
  ].join("|")})(?<=${STARTS}(?<before>[\w-]{14,32})\.[\w.=-]{16,100})`,
].map((form) => new RegExp(form, "g"))

const KEY_FILES = [
  /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-(?!----)){0,20000}(?:-----END [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?/g,
  /PuTTY-User-Key-File-\d:(?:(?!PuTTY-User).){0,20000}?Private-MAC: \w{1,200}/gs,
]

/** A part in which letters and digits mix, or one that is too long for a word. */
const UNLIKE_WORDS =
  /(?=[a-z\d]{6})(?:[a-z]{1,200}\d{1,200}[a-z]|\d{1,200}[a-z]{1,200}\d|[a-z]{1,200}\d{3})|\d{10}|[a-z\d]{16}/i

/** Keys that show what they are, by the forms that their issuers document. */
export function shapesIn(text: string): Place[] {
  if (text.length < SHORTEST_KEY) return []
  const words = longWordsOf(text)
  const forms = words === "" ? [] : [PREFIXED, ...FORMS].filter((form) => words.search(form) >= 0)
  return [...forms, ...KEY_FILES].flatMap((form) =>
    matchesOf(form, text).flatMap(({ 0: rest, index, groups }) =>
      form === PREFIXED && !UNLIKE_WORDS.test(rest.slice(0, 200))
        ? []
        : { start: index - (groups?.before?.length ?? 0), end: index + rest.length },
    ),
  )
}

const IN_KEY = Uint8Array.from({ length: 128 }, (_, code) => Number(/[\w.~+/:=%\\-]/.test(String.fromCharCode(code))))

/** The stretches that are long enough to be a key. Most letters of a text are never read, as it is crossed in strides. */
function longWordsOf(text: string): string {
  let words = ""
  for (let start = 0; start + SHORTEST_KEY <= text.length; ) {
    let at = start + SHORTEST_KEY - 1
    while (at >= start && isInKey(text.charCodeAt(at))) at--
    if (at < start) {
      for (at = start + SHORTEST_KEY; at < text.length && isInKey(text.charCodeAt(at)); ) at++
      words += `${text.slice(start, at)} `
    }
    start = at + 1
  }
  return words
}

const isInKey = (code: number): boolean => code < 128 && IN_KEY[code] === 1
