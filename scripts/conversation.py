"""The conversation that scripts/try-model holds: two turns, a regenerate, a group scene, and hooks that use the model.

A small model may say anything, so the checks are on what Cuecard does around its words.
"""

import json
import os
import time
import urllib.request
from typing import Any

from openai import OpenAI
from openai.types.chat import ChatCompletionMessageParam

URL = os.environ["CUECARD_URL"]
TOKEN = os.environ["CUECARD_ADMIN_TOKEN"]
HINT = "You are happy, because the supply boat came today."
CAST = {"mira": "a lighthouse keeper", "bo": "a ship's cook", "sora": "a young mapmaker"}
WHO = {"character_id": "mira", "user_id": "小林", "conversation_id": "harbour"}
ADA = {"character_id": "ada", "user_id": "lin", "conversation_id": "tower"}
ADAS_MEMORIES = "memories?character_id=ada&user_id=lin"
VOW = "Never lie to Lin."

client = OpenAI(base_url=f"{URL}/v1", api_key=TOKEN, max_retries=0)


def api(path: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    with urllib.request.urlopen(urllib.request.Request(f"{URL}/api/{path}", data, headers), timeout=300) as answer:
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


def ask() -> None:
    """A judge and an ask. Whatever the model answers, the turn goes through and affection stays within the range."""
    kindness = {
        "type": "ask",
        "name": "kindness",
        "prompt": "How kind was that?",
        "answer": "number",
        "min": -2,
        "max": 2,
    }
    change = {"type": "relationship_delta", "field": "affection", "delta": "{{ kindness }}"}
    on_message = {"event": "conversation.before_receive", "scope": "character", "character_id": "ada"}
    api("hooks", {"name": "Kindness", **on_message, "actions": [kindness, change]})
    comfort = {"type": "prompt_inject", "content": "Comfort them."}
    api("hooks", {"name": "Upset", **on_message, "conditions": {"judge": "Is the user upset?"}, "actions": [comfort]})
    turn = api("turns", {**ADA, "message": "I failed my exam, and moved to Bergen with my parrot."})
    ended = api(f"turns/{turn['turn_id']}/finish", {"reply": "I am sorry to hear it."})
    timeline = api(f"turns/{turn['turn_id']}")
    [asked] = [asked for log in timeline["logs"] for asked in log.get("asked", [])]
    trace = api(f"hooks/events/{timeline['events'][0]['id']}")["trace"]
    [judged] = [row for row in trace if row["hook_name"] == "Upset"]
    print(f"\nask: {asked['answer']!r}, read as {asked['value']}")
    print(f"judge: {judged['conditions'][0]['actual']!r}, fired: {judged['fired']}")
    assert ("Comfort them." in turn["prompt_text"]) == judged["fired"], trace
    # The hook that every character has adds 1.
    assert ended["state"]["affection"] == 51 + (asked["value"] or 0) and abs(asked["value"] or 0) <= 2, ended


def keep_up(calls_before: int) -> None:
    """Waits for the upkeep that the turn has started. The pinned memory is out of its reach."""
    deadline = time.monotonic() + 300
    while calls() < calls_before + 3:
        assert time.monotonic() < deadline, "upkeep did not finish its call to the model"
        time.sleep(1)
    time.sleep(1)
    memories = [memory["content"] for memory in api(ADAS_MEMORIES)["memories"]]
    print(f"memories after upkeep: {memories}")
    assert VOW in memories, memories


def calls() -> int:
    return sum(row["calls"] for row in api("usage?by=model")["rows"])


def speak() -> None:
    api(
        "hooks", {"name": "Nudge", "event": "nudge", "actions": [{"type": "speak", "instruction": "Ask how they are."}]}
    )
    api("events", {"type": "nudge", **ADA})
    [message] = next(messages for _ in range(10) if (messages := api("outbox?wait=30")["messages"]))
    print(f"speak: {message['content']}")
    lines = api("messages?character_id=ada&user_id=lin&conversation_id=tower")["messages"]
    assert message["content"].strip() and lines[-1]["content"] == message["content"], lines


def use_the_model() -> None:
    api("characters", {"id": "ada", "name": "Ada", "description": "Ada is a pilot.", "auto_memory_turns": 1})
    api(ADAS_MEMORIES, {"content": VOW, "pinned": True})
    api(ADAS_MEMORIES, {"content": "Lin lives in Oslo."})
    calls_before = calls()
    ask()
    keep_up(calls_before)
    speak()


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
    use_the_model()
    print("\nEvery check held.")


if __name__ == "__main__":
    main()
