"""The conversation that scripts/try-model holds: two turns, a regenerate and a group scene.

A small model may say anything, so the checks are on what Cuecard does around its words.
"""

import json
import os
import urllib.request
from typing import Any

from openai import OpenAI
from openai.types.chat import ChatCompletionMessageParam

URL = os.environ["CUECARD_URL"]
TOKEN = os.environ["CUECARD_ADMIN_TOKEN"]
HINT = "You are happy, because the supply boat came today."
CAST = {"mira": "a lighthouse keeper", "bo": "a ship's cook", "sora": "a young mapmaker"}
WHO = {"character_id": "mira", "user_id": "小林", "conversation_id": "harbour"}

client = OpenAI(base_url=f"{URL}/v1", api_key=TOKEN, max_retries=0)


def api(path: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    with urllib.request.urlopen(urllib.request.Request(f"{URL}/api/{path}", data, headers), timeout=120) as answer:
        return json.load(answer)


def say(history: list[ChatCompletionMessageParam], stream: bool, affection: int) -> str:
    """Plays one turn, and checks that its hooks ran and left this affection."""
    request: dict[str, Any] = {"model": "mira", "messages": history, "max_tokens": 40, "extra_body": {"cuecard": WHO}}
    if stream:
        chunks = client.chat.completions.with_raw_response.create(stream=True, **request)
        pieces = [chunk.choices[0].delta.content for chunk in chunks.parse() if chunk.choices]
        assert sum(1 for piece in pieces if piece) > 1, "the reply came in one piece"
        reply, headers = "".join(piece or "" for piece in pieces), chunks.headers
    else:
        whole = client.chat.completions.with_raw_response.create(**request)
        reply, headers = whole.parse().choices[0].message.content or "", whole.headers
    turn = api(f"turns/{headers['X-Cuecard-Turn']}")
    how = ("streamed" if stream else "whole") + (", regenerated" if turn["regenerated"] else "")
    print(f"User: {history[-1]['content']}\nMira ({how}): {reply}")
    assert reply.strip() and turn["reply"].strip() == reply.strip() and turn["status"] == "finished", turn
    assert HINT in json.dumps(turn["sent"]), "the hook's text did not reach the model"
    assert turn["state_after"]["affection"] == affection, turn["state_after"]
    return reply


def chat() -> None:
    history: list[ChatCompletionMessageParam] = [{"role": "user", "content": "Good evening! How was your day?"}]
    history.append({"role": "assistant", "content": say(history, stream=False, affection=51)})
    history.append({"role": "user", "content": "What can you see from the top of the tower?"})
    say(history, stream=True, affection=52)
    say(history, stream=True, affection=52)


def play(request: dict[str, Any], stream: bool) -> str:
    """Sends one step of a group through the gateway."""
    body: dict[str, Any] = {"model": request["model"], "messages": request["messages"], "max_tokens": 40}
    rest = {key: value for key, value in request.items() if key not in (*body, "stream")}
    if not stream:
        whole = client.chat.completions.create(stream=False, extra_body=rest, **body)
        return whole.choices[0].message.content or ""
    chunks = client.chat.completions.create(stream=True, extra_body=rest, **body)
    pieces = [chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices]
    assert sum(map(bool, pieces)) > 1, "the reply came in one piece"
    return "".join(pieces)


def scene() -> None:
    config = {"speaker_strategy": "llm", "narrate_interval": 2}
    api("groups", {"id": "deck", "name": "On deck", "character_ids": list(CAST), "config": config})
    line: dict[str, Any] = {"message": "A storm is coming. What shall we do?"}
    print(f"\nUser: {line['message']}")
    for stream in (True, False, True):
        answer = api("groups/deck/messages", {"user_id": WHO["user_id"], **line})
        decision = answer["decision"]
        print(f"[{decision['speaker_id']} is next: {decision['reason']}]")
        assert decision["speaker_id"] in CAST and (decision["cause"] == "model" or decision["fallback"]), decision
        for step in answer["steps"]:
            text = play(step["request"], stream)
            print(f"{step['name']} ({'streamed' if stream else 'whole'}): {text}")
            assert text.strip(), step
            if step["kind"] == "speaker":
                line = {"message": text, "speaker_id": step["speaker_id"]}


def main() -> None:
    for member, role in CAST.items():
        name = member.title()
        api("characters", {"id": member, "name": name, "description": f"{name} is {role}."})
    hooks = {
        "character.before_turn.finished": {"type": "prompt_inject", "content": HINT},
        "character.after_turn.finished": {"type": "relationship_delta", "field": "affection", "delta": 1},
    }
    for event, action in hooks.items():
        api("hooks", {"name": event, "event": event, "actions": [action]})
    chat()
    scene()
    print("\nEvery check held.")


if __name__ == "__main__":
    main()
