"""`completion`."""

from __future__ import annotations

import click

from .results import Result
from .verb import Call, verb

# click works out the choices. Its own bash script splits a name at its spaces and leaves `$(` unquoted.
_SCRIPTS = {
    "bash": """\
_gptme_ambient() {
    local word
    COMPREPLY=()
    while IFS= read -r word; do
        COMPREPLY+=("$(printf %q "$word")")
    done < <(gptme-ambient --complete "${COMP_WORDS[@]:1:COMP_CWORD}")
}
complete -o default -F _gptme_ambient gptme-ambient""",
    "zsh": """\
_gptme_ambient() {
    local -a found
    found=(${(f)"$(gptme-ambient --complete "${(@)words[2,CURRENT]}")"})
    compadd -a found || _files
}
compdef _gptme_ambient gptme-ambient""",
    "fish": """\
function __gptme_ambient
    set -l current (commandline -ct)
    set -l found (gptme-ambient --complete (commandline -opc)[2..] "$current")
    string join \\n -- $found
    set -q found[1]; or __fish_complete_path "$current"
end
complete -c gptme-ambient -f -a '(__gptme_ambient)'""",
}


@verb(in_chat=False)
@click.argument("shell", type=click.Choice(list(_SCRIPTS)))
def completion(call: Call, shell: str) -> Result:
    """Print the completion script for a shell."""
    return Result(_SCRIPTS[shell])
