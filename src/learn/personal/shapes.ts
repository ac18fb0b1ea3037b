export type Kind = "email" | "phone" | "card" | "chineseId" | "name" | "address" | "code" | "birthday" | "id" | "word"

export interface Detail {
  kind: Kind
  value: string
}

const EMAIL = /(?<![\w.%+-])[\w.%+-]{1,64}@[a-z\d-]+(?:\.[a-z\d-]+)*\.[a-z]{2,}/gi

/** In this order, and each in what the earlier ones left: an ID number may pass for a card. */
const SHAPES: [Kind, RegExp, ((value: string) => boolean)?][] = [
  ["email", EMAIL],
  ["chineseId", /(?<!\d)[1-9]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])\d{3}[\dx](?!\d)/gi],
  ["phone", /(?<!\d)(?:(?:\+|00)?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}(?![ -]?\d{4}|\d)/g],
  [
    "card",
    /(?<![\d.+])[2-6](?:\d{12,18}|\d{3}(?:[ -]\d{4}){3}(?:[ -]\d{3}(?!\d))?|\d{3}[ -]\d{6}[ -]\d{4,5})(?!\d)/g,
    (value) => luhnSum(digitsOf(value)) % 10 === 0,
  ],
  ["phone", /(?<![\w+])\+[1-9]\d{0,2}(?:[ .-]?\(?\d\)?){7,12}(?!\d)/g],
  [
    "phone",
    /(?<![\w-])(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?!\d)|(?<![\d-])(?:0\d{2,3}-\d{7,8}|1[3-9]\d{9})(?!\d)/g,
  ],
  ["code", /(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])/g],
]

const INTRODUCED =
  /(?<=\b[Mm]y name is )\p{Lu}[\p{Ll}'-]+(?: \p{Lu}[\p{Ll}'-]+){0,2}|(?<=我叫|我的名字[是叫])(?![了你他她])\p{sc=Han}{2,3}?(?=[想要我请的是在有来]|(?!\p{sc=Han}))/gu

/** The details in a text that their form gives away. */
export function detailsInText(text: string): Detail[] {
  const found: Detail[] = []
  let rest = text.replace(/[\uff10-\uff19\uff21-\uff3a\uff41-\uff5a＠．＋－＿]+/g, (wide) => wide.normalize("NFKC"))
  for (const [kind, shape, fits] of SHAPES) {
    rest = rest.replace(shape, (value) => {
      if (fits?.(value) === false) return value
      found.push({ kind, value })
      return "\n"
    })
  }
  return [...found, ...[...rest.matchAll(INTRODUCED)].map(([value]): Detail => ({ kind: "name", value }))]
}

export function digitsOf(text: string): string {
  return text.normalize("NFKC").replace(/\D/g, "")
}

export function luhnSum(digits: string): number {
  return [...digits].reverse().reduce((sum, digit, at) => {
    const value = Number(digit) * (at % 2 === 1 ? 2 : 1)
    return sum + (value > 9 ? value - 9 : value)
  }, 0)
}
