// Written by `gptme-ambient install opencode`, which replaces any change to this file.
import { execFile } from "node:child_process"

const PROGRAM = []
const NAME = "gptme-ambient"
const SERVER = { type: "local", command: [...PROGRAM, "mcp", "--host", "opencode"] }
const SHELL_TOOLS = ["bash", "shell"]
const FILE_TOOLS = ["read", "edit", "multiedit", "write", "apply_patch", "patch"]
const TIMEOUT_MILLISECONDS = 30000

// What to do at each event, in both versions of OpenCode. `show` tells the user one line.
const handlers = (directory, show) => {
  // By conversation, the briefing that stands in the system prompt from a compaction until the next prompt.
  const briefings = new Map()
  let latestSession

  // It never fails, so that OpenCode works on after the package is removed.
  const ask = (event, session, fields) =>
    new Promise((resolve) => {
      const words = [...PROGRAM.slice(1), "hook", "opencode"]
      const hook = execFile(PROGRAM[0], words, { timeout: TIMEOUT_MILLISECONDS }, (_, output) => resolve(output))
      hook.stdin?.on("error", () => {})
      hook.stdin?.end(JSON.stringify({ hook_event_name: event, session_id: session, cwd: directory, ...fields }))
    })
      .then((output) => {
        const { hookSpecificOutput: answer, systemMessage: line } = JSON.parse(output)
        if (line) show(line)
        return { text: answer?.additionalContext, refusal: answer?.permissionDecisionReason, line }
      })
      .catch(() => ({}))

  return {
    started: (session) => ask("SessionStart", session),
    compacted: (session) => briefings.set(session, ask("PostCompact", session)),
    briefing: async (session) => (await briefings.get(session))?.text,
    ended: async () => latestSession && void (await ask("SessionEnd", latestSession)),

    prompted: async (session, prompt, id) => {
      latestSession = session
      await briefings.get(session)
      briefings.delete(session)
      return ask("UserPromptSubmit", session, { prompt, prompt_id: id })
    },

    beforeTool: async (session, tool, input) => {
      if (!SHELL_TOOLS.includes(tool)) return
      const { refusal } = await ask("PreToolUse", session, { tool_name: tool, tool_input: input })
      if (refusal) throw new Error(`Command blocked by a hook: ${refusal}`)
    },

    afterTool: async (session, tool, input, output, status) => {
      if (![...SHELL_TOOLS, ...FILE_TOOLS].includes(tool)) return
      const result = SHELL_TOOLS.includes(tool) ? { tool_response: output, exit_code: status } : {}
      const { text } = await ask("PostToolUse", session, { tool_name: tool, tool_input: input, ...result })
      return text && `<system-reminder>\n${text}\n</system-reminder>`
    },
  }
}

// OpenCode 1 calls this.
const server = async ({ client, directory }) => {
  const on = handlers(directory, (message) => {
    client.tui?.showToast({ body: { message, variant: "info" } }).catch(() => {})
  })
  return {
    config: async (config) => {
      config.mcp = { ...config.mcp, [NAME]: { ...SERVER, ...config.mcp?.[NAME] } }
    },

    event: async ({ event }) => {
      if (event.type === "session.created") await on.started(event.properties?.sessionID)
      if (event.type === "session.compacted") on.compacted(event.properties?.sessionID)
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length) return
      const { text } = await on.prompted(sessionID, typed.map((part) => part.text).join("\n\n"), message.id)
      // Parts are ordered by their ids.
      const id = `${parts.at(-1).id}a`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text })
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = await on.briefing(sessionID)
      // Some providers take only one system message.
      if (text) system.push([system.pop(), text].filter(Boolean).join("\n\n"))
    },

    "tool.execute.before": ({ tool, sessionID }, { args }) => on.beforeTool(sessionID, tool, args),

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const text = await on.afterTool(sessionID, tool, args, result?.output, result?.metadata?.exit)
      if (text) result.output += `\n\n${text}`
    },

    dispose: on.ended,
  }
}

// OpenCode 2 calls this. It gives a plugin no way to show a line by itself.
const setup = async ({ location, session, tool, mcp, event }) => {
  const on = handlers(location.directory, () => {})

  await mcp.transform((servers) => {
    if (!servers.get(NAME)) servers.set(NAME, SERVER)
  })

  await session.hook("prompt", async ({ sessionID, messageID, prompt }) => {
    const { text, line } = await on.prompted(sessionID, prompt.text, messageID)
    if (text) await session.synthetic({ sessionID, text, description: line, resume: false }).catch(() => {})
  })

  await session.hook("context", async ({ sessionID, system }) => {
    const text = await on.briefing(sessionID)
    if (text) system.push({ type: "text", text })
  })

  await tool.hook("execute.before", (call) => on.beforeTool(call.sessionID, call.tool, call.input))

  await tool.hook("execute.after", async ({ sessionID, tool, input, result }) => {
    if (!Array.isArray(result?.content)) return
    const text = await on.afterTool(sessionID, tool, input, result.content[0]?.text, result.metadata?.exit)
    if (text) result.content.push({ type: "text", text })
  })

  // One server can hold several projects, and tells each plugin of all their events.
  const listen = async () => {
    for await (const { type, data, location: place } of event.subscribe()) {
      if (place?.directory !== location.directory) continue
      if (type === "session.created") on.started(data.sessionID)
      // The event at a compaction's end arrives only after the next request is made.
      if (type === "session.compaction.started") on.compacted(data.sessionID)
    }
  }
  listen().catch(() => {})
  return on.ended
}

export default { id: NAME, server, setup }
