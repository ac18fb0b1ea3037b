const NAMES =
  "(?:authorization|cookie|api[_-]?key|(?:access|refresh|auth|session)[_-]?token|(?:client|app)[_-]?secret|secret[_-]?(?:access[_-]?)?key|private[_-]?key|passw(?:or)?d|密码)"

/** A field or an attribute whose value is a credential. */
export const CREDENTIAL_NAME = new RegExp(`${NAMES}$`, "i")

/** Keys that show what they are, by the prefixes that their issuers document. */
export const SHAPED = new RegExp(
  [
    String.raw`(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|AIza|LTAI)(?=[\w-]{0,200}\d)[\w-]{16,}`,
    String.raw`\b(?:AKIA|ASIA)[0-9A-Z]{16}\b`,
    String.raw`(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*`,
    "-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:[^-]|-(?!----)){0,20000}(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?",
  ].join("|"),
  "g",
)

/** Values that only what stands before them gives away. Each pattern's groups are that, and the value. */
export const ANNOUNCED = [
  /(\bBearer +)((?=[\w.~+/-]{0,200}[\d_.-][\w])[\w.~+/-]{6,}[\w=]=*)/gi,
  /(\bauthorization\W{1,8}Basic +)([\w+/]{8,}=*)/gi,
  /(:\/\/[^\s:/@"]{0,100}:)([^\s/@"[]{1,200})(?=@)/g,
  new RegExp(String.raw`(${NAMES}\\*["']? ?[:=：] ?\\*["'])(?!Bearer |Basic |\[redacted:)([^"'\\\n]{1,4000})`, "gi"),
  new RegExp(String.raw`(${NAMES}(?:=|[:：] ?(?=[!-~]{0,200}\d)))(?!Bearer |Basic )([\w.~+/!@#$%^*-]{4,}=*)`, "gi"),
]

/** Text without any of these holds no credential, which spares nearly all telemetry the patterns above. */
export const SIGNS =
  /[sr]k[-_]|gh[pousr]_|glpat|github_pat|xox[abprs]-|hf_|AIza|LTAI|A[KS]IA|eyJ|private[ _-]?key|bearer|authorization|cookie|api[_-]?key|(?:ss|sh|th|on)[_-]?token(?!s)|secret|passw|密码|u5bc6|:\/\/[^\s/@"]{1,300}@/i
