import { networkInterfaces } from "node:os"

/** The peer that this variable names, if any. It is run only where it cannot reach any other machine. */
export function peer(variable: string): string | undefined {
  const addresses = Object.values(networkInterfaces()).flatMap((some) => some ?? [])
  if (process.env[variable] && addresses.some(({ internal }) => !internal))
    throw new Error(`With ${variable}, run without a network: unshare -rn sh -c 'ip link set lo up && npm run bench …'`)
  return process.env[variable] || undefined
}
