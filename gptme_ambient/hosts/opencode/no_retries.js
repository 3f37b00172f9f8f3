// OpenCode has no setting that turns its retries off, so this plugin ends it at a refusal that it would retry.
import { writeSync } from "node:fs"

const send = globalThis.fetch
globalThis.fetch = Object.assign(async (request, options) => {
  const response = await send(request, options)
  if ((options?.method ?? request.method) === "POST" && (response.status === 429 || response.status >= 500)) {
    writeSync(2, `HTTP ${response.status} ${(await response.text()).slice(0, 250)}\n`)
    process.exit(1)
  }
  return response
}, send)

export default { id: "no-retries", server: async () => ({}), setup() {} }
