/**
 * Gives a list that grows by all that a sound page never does. A request for anything but `address`'s server, or for
 * any other file if it is one, is stopped before it is sent.
 */
export async function watchProblems(context, address) {
  const problems = []
  const home = new URL(address)
  const isOwn = ({ protocol, origin, pathname }) =>
    home.protocol === "file:" ? protocol === "file:" && pathname === home.pathname : origin === home.origin

  context.on("console", (message) => {
    if (message.type() === "error") problems.push(`console error: ${message.text()} (${message.location().url})`)
  })
  context.on("weberror", (thrown) => problems.push(`page error: ${thrown.error().stack || thrown.error().message}`))
  await context.route(
    (url) => !isOwn(url),
    (route) => {
      problems.push(`outside request: ${route.request().url()}`)
      return route.abort()
    },
  )
  await context.routeWebSocket(/./, (socket) => {
    problems.push(`socket: ${socket.url()}`)
    return socket.close()
  })
  await context.exposeFunction("reportViolation", (text) => void problems.push(`CSP violation: ${text}`))
  await context.addInitScript(`addEventListener("securitypolicyviolation", (event) =>
    reportViolation(event.violatedDirective + " refused " + event.blockedURI + " at " + event.sourceFile + ":" + event.lineNumber))`)
  return problems
}
