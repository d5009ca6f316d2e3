"""NoneBot's OneBot adapter as a second reader and writer of messages. It takes JSON on stdin, and prints JSON."""

import json
import sys
import time

from nonebot.adapters.onebot.v11 import GroupMessageEvent, Message, MessageSegment
from pydantic import TypeAdapter


def event(given):
    """A group's message that mentions the bot, as a string with codes, in an event that the adapter accepts."""
    string = str(MessageSegment.at(given["self_id"]) + MessageSegment.text(" " + given["text"]))
    fields = {
        "time": int(time.time()),
        "self_id": given["self_id"],
        "post_type": "message",
        "message_type": "group",
        "sub_type": "normal",
        "message_id": -7,
        "group_id": 900,
        "user_id": 2500000001,
        "message": string,
        "raw_message": string,
        "font": 14,
        "sender": {"user_id": 2500000001, "nickname": "Lin", "card": "小林"},
    }
    GroupMessageEvent.model_validate(fields)
    return fields


def read(segments):
    """What is left of the segments once they have been through the string form, as some implementations take them."""
    message = Message(str(TypeAdapter(Message).validate_python(segments)))
    return {"types": [segment.type for segment in message], "text": message.extract_plain_text()}


print(json.dumps({"event": event, "read": read}[sys.argv[1]](json.load(sys.stdin))))
