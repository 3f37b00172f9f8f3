import json
import os
import subprocess

from gptme_ambient.commands import demo


def test_the_demo_shows_the_remedy_for_a_command_that_really_failed(cli, home):
    out = cli("demo").out
    briefing, _, rest = out.partition("which failed:")
    failure, _, remedy = rest.partition("## Seen Before")
    assert "## Relevant Memories" in briefing and "BACKUP_PROFILE" not in briefing
    assert "cannot resolve the storage bucket" in failure and "Return code: 1" in failure
    assert "BACKUP_PROFILE=local sh scripts/backup.sh" in remedy
    assert "learned post-backup-size" in briefing and "post its size" not in briefing.partition("3. Now")[2]
    assert "## The User's Rules\n\n    - After a backup, post its size in #ops." in failure
    assert os.listdir(home) == ["project"]


def test_the_earlier_conversation_tells_the_truth_about_the_script(tmp_path):
    demo._write_earlier_conversation(tmp_path / "earlier", tmp_path, "2026-06-01")
    turns = [json.loads(line)["content"] for line in (tmp_path / "earlier/conversation.jsonl").read_text().splitlines()]
    for call, result in (turns[1:3], turns[3:5]):
        done = subprocess.run(call.split("\n")[1], shell=True, cwd=demo._EXAMPLE, capture_output=True, text=True)
        assert f"\n{done.stdout}{done.stderr}```" in result
        assert bool(done.returncode) == ("Return code" in result)
