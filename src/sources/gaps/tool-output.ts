/** Headings that only a program puts on a message. */
const PROGRAM_HEADING = new RegExp(
  `^(?:${[
    String.raw`<[|｜]?[\w:]{0,20}?(?:(?:tool|function|command|execution|exec|bash)[_▁-]?(?:results?|responses?|outputs?|returns?)|observation|returncode|stdout|stderr|exit_?code)\b`,
    String.raw`\[(?:tool|function)[ _](?:results?|responses?|outputs?)\b`,
    String.raw`\[[\w.-]{1,80}(?: for [^\n]{1,300})?\] Result:`,
    String.raw`\x60{3}tool_(?:outputs?|results?)`,
    String.raw`[#* ]{0,4}(?:(?:tool|function)[ _](?:call )?(?:results?|responses?|outputs?)|execution result)\b[^\n:]{0,80}:`,
    String.raw`(?:tool|function) [\w.\x60'"-]{1,80} (?:returned|result|output)(?::|\s{1,9}[{[])`,
    String.raw`exitcode: -?\d`,
    "✿RESULT✿",
    String.raw`observation ?\d{0,3}:\s{0,9}[{[]`,
    String.raw`[[【]?(?:工具|函数)(?:调用|执行)?(?:返回|结果|输出)(?:结果)?[:：\]】]`,
  ].join("|")})`,
  "i",
)
/** Headings that a person might write too, so they count only as the answer to code. */
const HEADING =
  /^(?:[#*[ ]{0,4}(?:(?:(?:new |current )?(?:code|command|terminal|shell|execution|api|system|action|search) )?(?:observation|output|results?|response|logs|stdout|stderr)(?: ?\d{1,3}| (?:of|from) [^\n:]{1,80})?\*{0,2}[:\]]|(?:exit|return)[ _]?(?:code|status)\b|(?:your |the )?(?:process|command) (?:exited|finished|ran)\b|(?:观察|觀察|观测|执行|运行|返回|输出|结果)(?:结果|值)?\*{0,2}[:：])|<(?:output|results?|response|information)\b)/i
const OBSERVATION = /^(?:observation ?\d{0,3}|观察结果)[:：]/i
const DATA = /^(?:\{\s{0,20}["'}]|\[\s{0,20}[{"'\]])/
const TERMINAL = /^(?:total \d+\n|Traceback \(|\[File: |(?:ba|z)?sh: |fatal: |On branch |diff --git |[$#] |<\w)/
const WORD = /^[("'“]?(?:\p{L}[\p{L}'’-]*|\p{Extended_Pictographic}.*)[)"'”]?[.,!?:;…]*$/u

export function hasProgramHeading(text: string): boolean {
  const start = startOf(text)
  return (
    PROGRAM_HEADING.test(start) || (OBSERVATION.test(start) && !soundsLikePerson(start) && !/\byou|你/i.test(start))
  )
}

/** Whether a message that answers code is what running it gave. */
export function looksLikeResult(text: string): boolean {
  const start = startOf(text)
  return HEADING.test(start) || (DATA.test(start) && /[}\]]$/.test(text.trimEnd().slice(-1)))
}

/** Whether a message is what a terminal prints, with none of a person's words before it. */
export function looksLikeTerminal(text: string): boolean {
  const start = startOf(text)
  if (TERMINAL.test(start) || /\w-?\$$/.test(text.trimEnd().slice(-3))) return true
  const lines = start.split("\n").filter((line) => line.trim() !== "")
  const first = lines[0] ?? ""
  if (/[?？]|\p{Script=Han}/u.test(first) || first.startsWith("```")) return false
  if (lines.length > 1 && lines.every((line) => !/\s|[.!]$/.test(line.trim()))) return true
  const tokens = first.trim().split(/\s+/)
  const words = tokens.filter((token) => WORD.test(token)).length
  return /[\w/]/.test(first) && first.length > 3 && words * 2 < tokens.length
}

/** A tool hardly ever speaks of itself, thanks or asks. */
export function soundsLikePerson(text: string): boolean {
  const start = startOf(text)
  return (
    !/^\W{0,3}(?:error|错误)/i.test(start) &&
    /\b(?:I|[Mm]y|me|[Tt]hanks?|[Pp]lease)\b|[?？](?:\s|$)|我|谢谢|吗/.test(start)
  )
}

const startOf = (text: string): string => text.trimStart().slice(0, 400)
