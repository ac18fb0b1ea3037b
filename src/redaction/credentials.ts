const NAMES =
  "(?:authorization|cookie|api[_-]?key|(?:access|refresh|auth|session)[_-]?token|(?:client|app)[_-]?secret|secret[_-]?(?:access[_-]?)?key|private[_-]?key|passw(?:or)?d|密码)"

/** A field or an attribute whose value is a credential. */
export const CREDENTIAL_NAME = new RegExp(`${NAMES}$`, "i")

/**
 * Keys that show what they are, by the prefixes that their issuers document. Here and below, `x{7}x+` stands for `x{8,}`,
 * which overflows V8's stack on a value of some megabytes.
 */
export const SHAPED = new RegExp(
  [
    String.raw`(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|nfk_|AIza|LTAI)(?=[\w-]{0,200}\d)[\w-]{15}[\w-]+`,
    String.raw`\b(?:AKIA|ASIA)[0-9A-Z]{16}\b`,
    String.raw`(?<![\w-])eyJ[\w-]{7}[\w-]+\.eyJ[\w-]{7}[\w-]+\.[\w-]*`,
    "-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:[^-]|-(?!----)){0,20000}(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?",
  ].join("|"),
  "g",
)

/** Values that only what stands before them gives away. Each pattern's groups are that, and the value. */
export const ANNOUNCED = [
  /(\bBearer +)((?=[\w.~+/-]{0,200}[\d_.-][\w])[\w.~+/-]{5}[\w.~+/-]+[\w=]=*)/gi,
  /(\bauthorization\W{1,8}Basic +)([\w+/]{7}[\w+/]+=*)/gi,
  /(:\/\/[^\s:/@"]{0,100}:)([^\s/@"[]{1,200})(?=@)/g,
  new RegExp(String.raw`(${NAMES}\\*["']? ?[:=：] ?\\*["'])(?!Bearer |Basic |\[redacted:)([^"'\\\n]{1,4000})`, "gi"),
  new RegExp(
    String.raw`(${NAMES}(?:=|[:：] ?(?=[!-~]{0,200}\d)))(?!Bearer |Basic )([\w.~+/!@#$%^*-]{3}[\w.~+/!@#$%^*-]+=*)`,
    "gi",
  ),
]

/** Apart, since each can skip through a text far faster than all of them as one. */
const SIGNS = [
  /sk-[\w-]{16}|k_live_|k_test_|gh[pousr]_[\w-]{16}|hf_|nfk_|eyJ|:\/\/[^\s/@"]{1,300}@/,
  /glpat-|github_pat|xox[abprs]-|AIza|LTAI|A[KS]IA/,
  /bearer|authorization|cookie|secret|passw[od]|\\u5bc6/i,
  /key(?<=api.?key|private.?key)/i,
  /token(?<=(?:ss|sh|th|on).?token)(?!s)/i,
  /密码/,
]

/** False of nearly all telemetry, which is so spared the patterns above. */
export function mayHoldCredential(text: string): boolean {
  return SIGNS.some((sign) => sign.test(text))
}
