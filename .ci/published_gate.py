"""Holds `formwork check` on published templates to the true mistakes in published-mistakes.txt.

    formwork check DIR --json | published_gate.py DIR
"""

import json
import sys
from pathlib import Path


def main() -> int:
    folder = sys.argv[1]
    lines = (Path(__file__).parent / "published-mistakes.txt").read_text().splitlines()
    listed = {tuple(line.split()[:2]) for line in lines if line and not line.startswith("#")}
    report = json.load(sys.stdin)
    found = {
        (str(Path(template["template"]).relative_to(folder)), finding.get("rule") or finding["code"])
        for template in report["templates"]
        for finding in template["findings"]
        if finding["severity"] == "error"
    }
    for template, label in sorted(found - listed):
        print(f"false alarm: {label} in {template}")
    for template, label in sorted(listed - found):
        print(f"no longer found: {label} in {template}")
    print(f"{len(report['templates'])} published templates: {len(found)} mistakes, {report['unfinished']} not rehearsed to the end")
    return int(found != listed or report["unfinished"] > 0)


if __name__ == "__main__":
    sys.exit(main())
