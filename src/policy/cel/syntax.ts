import type { ASTNode } from "@marcbachmann/cel-js"

export type Node = ASTNode

const COMPREHENSIONS = new Set(["all", "exists", "exists_one", "map", "filter"])

export function childrenOf(node: Node): Node[] {
  switch (node.op) {
    case "value":
    case "id":
      return []
    case ".":
    case ".?":
      return [node.args[0]]
    case "!_":
    case "-_":
      return [node.args]
    case "call":
      return node.args[1]
    case "rcall":
      return [node.args[1], ...node.args[2]]
    case "map":
      return node.args.flat()
    default:
      return node.args
  }
}

/** For `list.exists(name, …)`, its kin and `cel.bind(name, value, …)`: the name, what it ranges over, and the body. */
export function bindingOf(node: Node): { name: string; over: Node; body: Node[] } | undefined {
  if (node.op !== "rcall") return undefined
  const [method, receiver, [variable, ...rest]] = node.args
  if (variable?.op !== "id" || rest[0] === undefined) return undefined
  if (COMPREHENSIONS.has(method)) return { name: variable.args, over: receiver, body: rest }
  return method === "bind" ? { name: variable.args, over: rest[0], body: rest.slice(1) } : undefined
}

/** Each name bound around a node, with what it ranges over. */
export type Bindings = ReadonlyMap<string, Node>

export function* walk(node: Node, bound: Bindings = new Map()): Generator<[Node, Bindings]> {
  yield [node, bound]
  const binding = bindingOf(node)
  if (!binding) {
    for (const child of childrenOf(node)) yield* walk(child, bound)
    return
  }
  yield* walk(binding.over, bound)
  const inner = new Map(bound).set(binding.name, binding.over)
  for (const child of binding.body) yield* walk(child, inner)
}

/** `a.b[c]` as its root `a`, and its selectors: the name "b" and the node `c`. */
export function accessOf(node: Node): { root: string; selectors: (string | Node)[] } | undefined {
  if (node.op === "id") return { root: node.args, selectors: [] }
  if (node.op !== "." && node.op !== "[]") return undefined
  const inner = accessOf(node.args[0])
  const selector = node.args[1]
  const literal = typeof selector !== "string" && selector.op === "value" ? selector.args : undefined
  inner?.selectors.push(typeof literal === "string" ? literal : selector)
  return inner
}

/** For `facts.order[id].status`, or the same under `seen`: the fact's name and the selectors after it. */
export function factAccessOf(node: Node): { root: string; name: string; selectors: (string | Node)[] } | undefined {
  const access = accessOf(node)
  if (access?.root !== "facts" && access?.root !== "seen") return undefined
  const [name, ...selectors] = access.selectors
  return typeof name === "string" ? { root: access.root, name, selectors } : undefined
}

/** The arguments of a call to the named function. */
export function argumentsOf(node: Node, name: string): Node[] | undefined {
  return node.op === "call" && node.args[0] === name ? node.args[1] : undefined
}
