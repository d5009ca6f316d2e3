"""A terminal bot that calls its own model and leaves the rest of each turn to Cuecard.

    export CUECARD_KEY=...    # a bot key, from Connections
    export MODEL_URL=http://localhost:11434/v1 MODEL=qwen3
    python3 examples/bot.py CHARACTER USER

CUECARD_URL and MODEL_KEY are optional.
"""

import argparse
import json
import os
import sys
import uuid
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

Json = dict[str, Any]


def call(method: str, url: str, key: str, body: Json | None = None) -> Json:
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    data = None if body is None else json.dumps(body).encode()
    try:
        with urlopen(Request(url, data, headers, method=method), timeout=120) as reply:
            answer: Json = json.load(reply)
            return answer
    except HTTPError as error:
        sys.exit(f"{url}: {error.code} {error.read().decode(errors='replace')}")
    except OSError as error:
        sys.exit(f"{url}: {error}")


def cuecard(method: str, path: str, body: Json | None = None) -> Json:
    base = os.environ.get("CUECARD_URL", "http://127.0.0.1:3000")
    return call(method, base + path, os.environ["CUECARD_KEY"], body)


def ask_model(messages: list[Json]) -> str:
    url = os.environ["MODEL_URL"] + "/chat/completions"
    body = {"model": os.environ["MODEL"], "messages": messages}
    answer = call("POST", url, os.environ.get("MODEL_KEY", ""), body)
    return str(answer["choices"][0]["message"]["content"])


def take_turn(who: Json, history: list[Json], message: str) -> str:
    # Sending the same message_id again would regenerate this turn.
    said = {"message": message, "message_id": uuid.uuid4().hex, "history": history}
    turn = cuecard("POST", "/api/turns", who | said)
    if turn["effects"]["blocked"]:
        return str(turn["effects"]["blocked"]["reply"])

    path = f"/api/turns/{turn['turn_id']}"
    prompt = {"role": "user", "content": f"{message}\n\n{turn['prompt_text']}"}
    try:
        reply = ask_model([*history, prompt])
    except BaseException:
        # Gives back the turn's once-marks and cooldowns now, not when it expires.
        cuecard("DELETE", path)
        raise
    return str(cuecard("POST", f"{path}/finish", {"reply": reply})["reply"])


def speak_first() -> None:
    """Prints what timers left. A real bot polls /api/outbox?wait=30 in a thread."""
    for message in cuecard("GET", "/api/outbox")["messages"]:
        if message["conversation_id"] == "terminal":
            print(message["content"], flush=True)
            cuecard("POST", f"/api/outbox/{message['id']}/ack")


def main() -> None:
    parser = argparse.ArgumentParser(description="Chat with a Cuecard character.")
    parser.add_argument("character_id")
    parser.add_argument("user_id")
    who = vars(parser.parse_args()) | {"conversation_id": "terminal"}
    for name in ("CUECARD_KEY", "MODEL_URL", "MODEL"):
        if name not in os.environ:
            parser.error(f"{name} is not set")

    history: list[Json] = []
    speak_first()
    for message in filter(None, map(str.strip, sys.stdin)):
        reply = take_turn(who, history[-20:], message)
        print(reply, flush=True)
        history.append({"role": "user", "content": message})
        history.append({"role": "assistant", "content": reply})
        speak_first()


if __name__ == "__main__":
    main()
