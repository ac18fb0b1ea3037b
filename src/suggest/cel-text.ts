// Writes CEL about fields that may have any name.

const RESERVED = new Set(
  "true false null in as break const continue else for function if import let loop package namespace return var void while".split(
    " ",
  ),
)

export function isIdentifier(name: string): boolean {
  return /^[A-Za-z_]\w*$/.test(name) && !RESERVED.has(name) && !(name in Object.prototype)
}

export const LITERAL = /"(?:[^"\\]|\\.)*"/g

export function literal(value: unknown): string {
  return JSON.stringify(value)
}

export function member(of: string, ...names: string[]): string {
  return of + names.map((name) => (isIdentifier(name) ? `.${name}` : `[${literal(name)}]`)).join("")
}

export function has(of: string, name: string): string {
  return isIdentifier(name) ? `has(${of}.${name})` : `${literal(name)} in ${of}`
}

export function conjunction(...conditions: (string | false | undefined)[]): string | undefined {
  return conditions.filter(Boolean).join(" && ") || undefined
}
