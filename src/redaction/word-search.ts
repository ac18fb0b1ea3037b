/** The two or three fixed characters with which a pattern starts. */
const LEAD = /^[^\\()[\]?*+{|.^$]{2,3}(?![?*{])/
const ANY_THIRD = -1

const pairOf = (first: number, second: number): number => (((first | 32) & 255) << 8) | ((second | 32) & 255)

/**
 * Finds many patterns, in any letter case, in one pass. They are tried only where a text has the start of one, which is
 * several times quicker than a regular expression with all of them, or a pass for each.
 */
export class WordSearch {
  /** By two characters, a bit for each third one that may follow. */
  readonly #leads = new Int32Array(1 << 16)
  readonly #any: RegExp

  constructor(patterns: readonly string[]) {
    for (const pattern of patterns) {
      const lead = LEAD.exec(pattern)?.[0]
      if (!lead) throw new Error(`The pattern ${pattern} must start with two fixed characters.`)
      const pair = pairOf(lead.charCodeAt(0), lead.charCodeAt(1))
      this.#leads[pair] = (this.#leads[pair] as number) | (lead.length === 2 ? ANY_THIRD : 1 << lead.charCodeAt(2))
    }
    this.#any = new RegExp(patterns.join("|"), "iy")
  }

  /** The matches may overlap. */
  matchesIn(text: string): RegExpExecArray[] {
    const matches: RegExpExecArray[] = []
    // The low byte of each character, which is far quicker to read than the text.
    const [bytes, leads] = [Buffer.from(text, "latin1"), this.#leads]
    for (let at = 0, last = bytes.length - 1; at < last; at++) {
      const thirds = leads[pairOf(bytes[at] as number, bytes[at + 1] as number)] as number
      if (thirds === 0 || (at + 1 < last && ((thirds >> (bytes[at + 2] as number)) & 1) === 0)) continue
      this.#any.lastIndex = at
      const match = this.#any.exec(text)
      if (match) matches.push(match)
    }
    return matches
  }
}
