"""List a plan's changed resources with simdjson, as the benchmark's jq program does."""

import json
import sys

import simdjson


def main(path: str) -> None:
    """Write one line for each resource whose actions are not a no-op."""
    for entry in simdjson.Parser().load(path)["resource_changes"]:
        actions: list[str] = entry["change"]["actions"].as_list()
        if actions != ["no-op"]:
            row = {"address": entry["address"], "type": entry["type"], "actions": actions}
            print(json.dumps(row, separators=(",", ":"), ensure_ascii=False))


if __name__ == "__main__":
    main(sys.argv[1])
