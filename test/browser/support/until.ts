import { setTimeout } from "node:timers/promises"

export async function until(what: string, holds: () => Promise<boolean> | boolean, limitMs = 240_000): Promise<void> {
  const deadline = Date.now() + limitMs
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`Waited ${limitMs / 1000} s in vain for ${what}.`)
    await setTimeout(200)
  }
}
