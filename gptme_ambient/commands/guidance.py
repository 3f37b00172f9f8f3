"""What an agent is told about keeping memories."""

_RULES = """\
- `search` it when the work touches something that you may have met before, and try `fix` on a puzzling error.
- Record a mistake once you understand it, and a pattern that proved useful. Take in the user's confirmations as \
well as their corrections.
- `update` or `forget` a memory that proves wrong. Prefer an update to a second memory on the same topic.
- Give a memory cues in `when`, so that its description comes back just before it is needed: `command=`, `output=` \
(an error's words), `file=` (a glob), `prompt=`, `branch=`, or `before=`, which holds a harmful command once. For \
example, "Open pull requests as drafts" gets `before=gh pr create` and `prompt=pull request`. Keep cues narrow.
- Be concise, accurate and actionable, with one topic to a memory. MEMORY.md is only the index: one line each.
- Never save secrets, the progress of a task, or what the repository already says. Rules for everyone who works \
in the repository belong in AGENTS.md.
- A memory tells of a past moment. Check any file, flag or function that it names before you rely on it.

Types:
- `user`: their role, expertise, goals and preferences.
- `feedback`: how to work here. The rule first, then `**Why:**` and `**How to apply:**`.
- `project`: ongoing work, decisions and constraints that the code and git do not show. The same structure.
- `reference`: where in an outside system the current truth is kept."""

GUIDANCE = f"""\
## Keeping memories

This project has a memory that lasts between sessions. Save to it with the `ambient_memory` tool, and no other way.

{_RULES}"""

# Codex shows only this line, up to 250 characters of it, and hides the tool until the model looks it up.
_FIRST_LINE = (
    "This project has a lasting memory. Look up the `ambient_memory` tool to `search` earlier work, `fix` a puzzling "
    "error, and `save` the user's corrections and mistakes that you understood. Never save secrets."
)
_BESIDE_OWN_MEMORY = """\
Use the `ambient_memory` tool to look things up in this project's memories, notes and earlier conversations.

- `search` it when the work touches something that may have come up before, and try `fix` on a puzzling error.
- `show` gives the whole of anything that was recalled to you, and `forget` ends one that proves wrong.
- Keep saving new memories in your own memory folder, as your other instructions say. The other agents that work \
on this project are given those too, so each fact needs saving only once.
- Put the exact command, path or error in backticks in such a memory, as in "Give `gh pr create` the flag --draft". \
It is then given when that comes up. In its frontmatter, `when: {before: [gh pr create]}` holds that command once."""


def server_guidance(*, has_own_memory: bool) -> str:
    """The MCP server's instructions. They must not contradict a host that tells its model where to save memories."""
    return _BESIDE_OWN_MEMORY if has_own_memory else f"{_FIRST_LINE}\n\n{_RULES}"
