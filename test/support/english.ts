/** What stays in Latin letters in a Chinese text, and is taken out before words are counted. */
const NOT_PROSE = [
  /`[^`\n]*`/g,
  // A command, up to the end of its line or the next wide character.
  /\b(?:nofluke|npx|npm|pip) [ -~]*/g,
  /\b(?:https?|postgres|redis):\/\/[!-~]+/g,
  /(?<![\w-])--?[a-z][\w-]*/g,
  // A path, a dotted or snake_case name, and an id or a version with a digit in it.
  /[\w@~-]*(?:[_/\\^]|\.(?=\w)|\d)[\w@~/\\^.-]*/g,
  // An abbreviation, or a name such as OpenTelemetry.
  /\b[A-Za-z]+[A-Z][A-Za-z]*\b/g,
]

const NAMES = ["nofluke", "token", "Markdown", "Python", "Node", "Redis", "Docker", "Excel", "git", "ms"]

/**
 * The lines of a Chinese page or report that still have English in them. Give it data whose own text is Chinese, and
 * name in `allowed` what must stay, such as a tool's name. One word is enough, as a label or a column is often one.
 */
export function englishIn(text, allowed = []) {
  const kept = [...allowed, ...NAMES].sort((one, other) => other.length - one.length)
  const escaped = kept.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"))
  const names = new RegExp(`(?<![A-Za-z])(?:${escaped.join("|")})(?![A-Za-z])`, "g")
  const hasEnglish = (line) => {
    const prose = NOT_PROSE.reduce(
      (rest, pattern) => rest.replace(pattern, " "),
      // A name may be the start of a command or of a path, which must still be known for one.
      line.replace(names, (name) => (name === "nofluke" ? name : "0")),
    )
    return /[A-Za-z]{2,}/.test(prose.replaceAll("nofluke", ""))
  }
  return [...new Set(text.split("\n").filter(hasEnglish))].map((line) => line.trim())
}
