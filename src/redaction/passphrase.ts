const WORDS = /[a-z]{2,15}(?: [a-z]{1,15}){1,23}(?=$|[.,;!?\r\n"'，。]|\\n)/iy
const NEXT_CLAUSE = / (?:and|but|so|please|thanks|can|could)\b.*/i
/** A remark on a password holds one of these, or starts with a verb or an adverb. */
const OF_A_SENTENCE = new RegExp(
  `^\\w+(?:ed|ing|ly|en|[ai]ble)\\b|\\b(?:${`
    is are was be been has have do does not no never now still also too very just always again already almost quite the a an i
    my your our their his her its it this that these those you we they me of to for in on at by with from as or if than
    when because though although what which how why every each any some all one only more most less enough same different
    wrong invalid incorrect long short weak strong here there somewhere something nothing anymore today yesterday case
    characters letters digits out up over under about like way pretty rather super`
    .trim()
    .split(/\s+/)
    .join("|")})\\b`,
  "i",
)
const WORDS_OF_A_SEED = 12

/** The length of the passphrase of several words that starts here and ends a clause, or 0. */
export function passphraseAt(text: string, at: number, name: string): number {
  WORDS.lastIndex = at
  const all = WORDS.exec(text)?.[0] ?? ""
  if (/seed|recovery|mnemonic|助记词/i.test(name) && all.split(" ").length % WORDS_OF_A_SEED === 0) return all.length
  const phrase = all.replace(NEXT_CLAUSE, "")
  const fewest = /phrase/i.test(name) ? 2 : 3
  return phrase.split(" ").length >= fewest && !OF_A_SENTENCE.test(phrase) ? phrase.length : 0
}
