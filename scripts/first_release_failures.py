"""Reads Playwright's report of the first release's API tests, and fails unless exactly the corrected ones failed.

Usage: python3 scripts/first_release_failures.py REPORT.json
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TESTS = 276

# Each test whose result was corrected on purpose, with the reason.
CORRECTED = {
    "api/auth.spec.ts: every route but the health check wants a token, and each role gets only its own": (
        "It expects every new route to be closed to bots. A character's picture and greetings, and play, are open."
    ),
    "api/cards.spec.ts: World Info and character books say the same things in their own words": (
        "It expects a warning that `sticky` has no effect. It now has."
    ),
    "api/cards.spec.ts: the report names lore that will not be found or will not fit": (
        "It expects a warning that `match_whole_words` has no effect. It now has."
    ),
    "api/clients.spec.ts: a message id or a swipe marks a regenerate": (
        "A `swipe` with another message and no history in common is a new turn, since clients send a stale type."
    ),
    "api/odd.spec.ts: an export": "It reads the export's `tables`. An export no longer mirrors the database.",
    "api/prompt.spec.ts: the stack is in order of priority, with messages last": (
        "Lore that is always on now follows the profile, so that providers can cache it."
    ),
}


def specs(suite: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield from suite.get("specs", [])
    for inner in suite.get("suites", []):
        yield from specs(inner)


def main() -> None:
    report = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    outcomes = [(f"{spec['file']}: {spec['title']}", spec["tests"][0]["status"]) for spec in specs(report)]
    failed = {name for name, status in outcomes if status != "expected"}

    print(f"{len(outcomes) - len(failed)} of {len(outcomes)} passed.")
    for name in sorted(failed & CORRECTED.keys()):
        print(f"Corrected on purpose: {name}\n    {CORRECTED[name]}")

    problems = [f"Broken: {name}" for name in sorted(failed - CORRECTED.keys())]
    problems += [f"Listed as corrected, but did not fail: {name}" for name in sorted(CORRECTED.keys() - failed)]
    if len(outcomes) != TESTS:
        problems.append(f"The release has {TESTS} tests, and {len(outcomes)} ran.")
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
