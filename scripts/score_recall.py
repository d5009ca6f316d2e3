"""Scores recall on a running server: the share of the memories that a message needs which reach its prompt.

Usage: CUECARD_URL=... CUECARD_ADMIN_TOKEN=... python3 scripts/score_recall.py FILE.jsonl

A line of the file is one person: {"set", "memories": [text], "questions": [{"message", "history", "needs"}]}. Each need
lists the places in "memories" of those that meet it. Use a server with no data to keep: the memories stay in it.
"""

import json
import os
import secrets
import sys
import time
import urllib.request
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

CHARACTER = f"recall-{secrets.token_hex(4)}"


def api(path: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    headers = {"Authorization": f"Bearer {os.environ['CUECARD_ADMIN_TOKEN']}", "Content-Type": "application/json"}
    request = urllib.request.Request(f"{os.environ['CUECARD_URL']}/api/{path}", data, headers)
    with urllib.request.urlopen(request, timeout=120) as answer:
        return json.load(answer)


def remember(user: str, memories: list[str]) -> list[str]:
    """Answers the ids. A fact that is given twice has one."""
    path = f"memories?character_id={CHARACTER}&user_id={user}"
    return [api(path, {"content": content})["memory"]["id"] for content in memories]


def await_vectors() -> None:
    """The server embeds memories in the background, and has finished once it calls the model no more."""
    before = None
    while (usage := api("usage?by=model")) != before:
        before = usage
        time.sleep(15)


def share_recalled(user: str, ids: list[str], question: Any) -> float:
    who = {"character_id": CHARACTER, "user_id": user, "conversation_id": secrets.token_hex(8)}
    turn = api("turns", {**who, "message": question["message"], "history": question["history"]})
    recalled = {memory["id"] for memory in api(f"turns/{turn['turn_id']}")["memories"]}
    return mean(float(any(ids[place] in recalled for place in need)) for need in question["needs"])


def main(file: Path) -> None:
    people = [json.loads(line) for line in file.read_text(encoding="utf-8-sig").split("\n") if line.strip()]
    ids = [remember(str(user), person["memories"]) for user, person in enumerate(people)]
    if api("settings")["settings"]["embedding_model_id"]:
        await_vectors()
    shares: dict[str, list[float]] = defaultdict(list)
    for user, person in enumerate(people):
        shares[person["set"]] += [share_recalled(str(user), ids[user], question) for question in person["questions"]]
    for name, values in shares.items():
        print(f"{name:<12}{100 * mean(values):5.1f}% over {len(values)} questions")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
