"""Fail if a conformance case is worse than it is known to be: conformance_gate.py RESULTS.json."""

import json
import sys
from pathlib import Path

CASES = 310
# These get the right outcome, and differ in some detail.
INEXACT = {
    "stack-policies/policy-during-update": "reads a stack in mid-update",
    "updates/fn-split-with-get-att": "has a warning from a fault in AWS's preview of property values",
    "updates/fn-transform-serverless-fn-transform": "has SAM's hash of the API deployment",
}
WRONG = {
    "resource-types/ec2-vpc-gateway-attachment": "asserts an output that its template comments out",
}


def main() -> int:
    results: dict[str, dict[str, object]] = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    regressed = [
        name
        for name, result in results.items()
        if name not in WRONG and not result["outcome" if name in INEXACT else "exact"]
    ]
    for name in regressed:
        print(f"regressed: {name}: {json.dumps(results[name]['diffs'])[:2000]}")
    if len(results) < CASES:
        print(f"only {len(results)} of {CASES} cases ran")
    return int(bool(regressed) or len(results) < CASES)


if __name__ == "__main__":
    sys.exit(main())
