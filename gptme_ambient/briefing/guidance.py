"""What an agent is told about keeping memories."""

GUIDANCE = """\
## Keeping memories

This project has a memory that lasts between sessions. Save to it with the `ambient_memory` tool, and no other way.

- `search` it when the work touches something that you may have met before, and try `fix` on a puzzling error.
- Record a mistake once you understand it, and a pattern that proved useful. Take in the user's confirmations as \
well as their corrections.
- `update` or `forget` a memory that proves wrong. Prefer an update to a second memory on the same topic.
- Be concise, accurate and actionable, with one topic to a memory. MEMORY.md is only the index: one line each.
- Never save secrets, the progress of a task, or what the repository already says. Rules for everyone who works \
in the repository belong in AGENTS.md.
- A memory tells of a past moment. Check any file, flag or function that it names before you rely on it.

Types:
- `user`: their role, expertise, goals and preferences.
- `feedback`: how to work here. The rule first, then `**Why:**` and `**How to apply:**`.
- `project`: ongoing work, decisions and constraints that the code and git do not show. The same structure.
- `reference`: where in an outside system the current truth is kept."""
