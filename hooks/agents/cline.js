const EDITORS = ["editor", "apply_patch"];
// Cline gives up on a plugin's hook after 3 seconds.
const WAIT_MS = 2500;

let directory, session_id;
const answers = [];

/** Run our hook, and wait for it only as long as Cline allows. A late answer stays in `answers`. */
async function ask(moment, { snapshot }, input) {
  const agent_id = snapshot.parentAgentId ? snapshot.agentId : undefined;
  const answered = hook(moment, directory, { session_id, agent_id, ...input });
  let timer;
  await Promise.race([
    answered.then((text) => text && answers.push(text)),
    new Promise((resolve) => (timer = setTimeout(resolve, WAIT_MS))),
  ]);
  clearTimeout(timer);
}

const tell = () => (answers.length ? { appendContext: answers.splice(0).join("\n\n") } : undefined);

export default {
  name: "git-loci",
  manifest: { capabilities: ["hooks"] },
  setup(_, context) {
    directory = context.cwd ?? context.workspaceInfo?.rootPath;
    session_id = context.session?.sessionId;
  },
  hooks: {
    beforeRun: (context) => ask("work", context).then(tell),
    async afterTool(context) {
      if (EDITORS.includes(context.toolCall.toolName)) {
        await ask("edited", context, { tool_input: context.input });
      }
      return tell();
    },
    afterRun: (context) => ask("stop", context),
  },
};
