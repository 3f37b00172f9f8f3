"""What the tests of the releases' stored samples share."""

import json


def assert_whole_log(cli, file):
    """Every field of every entry and of its items has arrived. More may have been added."""
    logged = [json.loads(line) for line in file.read_text().splitlines()]
    for old, new in zip(logged, cli.json("log")["records"], strict=True):
        for old_item, new_item in zip(old.pop("memories"), new["memories"], strict=True):
            assert {name: value for name, value in old_item.items() if value}.items() <= new_item.items()
        assert old.items() <= new.items()
