// For pi and Oh My Pi.
export default function (pi) {
  const tell = (moment, context, input) =>
    hook(moment, context.cwd, { session_id: context.sessionManager.getSessionId(), ...input });

  pi.on("before_agent_start", async (_, context) => {
    const content = await tell("work", context);
    if (content) return { message: { customType: "git-loci", content, display: false } };
  });
  pi.on("tool_result", async (event, context) => {
    if (event.isError || !["edit", "write"].includes(event.toolName)) return;
    // Some of Oh My Pi's edit modes name the file only in their result.
    const tool_input = { path: event.details?.path, ...event.input };
    const text = await tell("edited", context, { tool_input });
    if (text) return { content: [...event.content, { type: "text", text }] };
  });
  pi.on("session_compact", async (_, context) => void (await tell("compacted", context)));
  pi.on("agent_end", async (_, context) => void (await tell("stop", context)));
}
