const EDITORS = ["edit", "write", "apply_patch", "patch"];
const OTHER_TOOLS = ["read", "bash", "shell"];
const ENDS = ["session.idle", "session.execution.succeeded", "session.execution.interrupted"];

function handlers(directory) {
  const briefings = new Map();
  return {
    // It goes in every request's system prompt, so it outlasts compaction. It is fetched once,
    // since a prompt that changed would miss the provider's cache.
    briefing(session_id) {
      if (!briefings.has(session_id)) {
        briefings.set(session_id, hook("start", directory, { session_id }));
      }
      return briefings.get(session_id);
    },
    async afterTool(session_id, tool, tool_input, tool_response) {
      if (EDITORS.includes(tool)) return hook("edited", directory, { session_id, tool_input });
      const input = { session_id, tool_input, tool_response };
      return OTHER_TOOLS.includes(tool) ? hook("used", directory, input) : "";
    },
    prompt: (session_id, prompt) => hook("prompt", directory, { session_id, prompt }),
    async event({ type }) {
      if (ENDS.includes(type)) await hook("stop", directory, {});
    },
  };
}

// OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
export default {
  id: "git-loci",

  async server({ directory }) {
    const loci = handlers(directory);
    return {
      event: ({ event }) => loci.event(event),
      async "experimental.chat.system.transform"({ sessionID }, { system }) {
        const text = sessionID && (await loci.briefing(sessionID));
        // Some models accept only one system message.
        if (text) system.push([system.pop(), text].filter(Boolean).join("\n\n"));
      },
      async "chat.message"({ sessionID }, { parts }) {
        const typed = parts.findLast((part) => part.type === "text" && !part.synthetic);
        const text = typed && (await loci.prompt(sessionID, typed.text));
        if (text) parts.push({ ...typed, id: `${typed.id}0`, text, synthetic: true });
      },
      async "tool.execute.after"({ sessionID, tool, args }, result) {
        const text = await loci.afterTool(sessionID, tool, args, result.output);
        if (text) result.output += `\n\n${text}`;
      },
    };
  },

  async setup(context) {
    if (!context.session) return;
    const loci = handlers(context.location.directory);
    await context.session.hook("context", async ({ sessionID, system }) => {
      const text = await loci.briefing(sessionID);
      if (text) system.push({ type: "text", text });
    });
    await context.tool.hook("execute.after", async (call) => {
      if (call.status !== "completed") return;
      const text = await loci.afterTool(call.sessionID, call.tool, call.input, call.result.content);
      if (!text) return;
      const { content = [] } = call.result;
      const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
      call.result = { ...call.result, content: [...parts, { type: "text", text }] };
    });
    const stop = new AbortController();
    const listen = async () => {
      for await (const event of context.event.subscribe({ signal: stop.signal })) {
        await loci.event(event);
      }
    };
    listen().catch(() => {});
    return () => stop.abort();
  },
};
