"""The Bot API's published limits. A call that breaks one fails the test that made it."""

import io
import json
from functools import cache
from html.parser import HTMLParser

import av
from PIL import Image

from tests.support.shared import SHARED


class Violation(Exception):
    pass


def require(condition, rule):
    if not condition:
        raise Violation(rule)


class Markup(HTMLParser):
    def __init__(self):
        super().__init__(convert_charrefs=True)
        self.text, self.open = "", []

    def handle_starttag(self, tag, attrs):
        require(tag in ("b", "i", "u", "s", "a", "code", "pre"), f"unsupported tag <{tag}>")
        self.open.append(tag)

    def handle_endtag(self, tag):
        require(self.open and self.open.pop() == tag, f"unmatched </{tag}>")

    def handle_data(self, data):
        self.text += data


def plain_text(call):
    text = call.get("text") or call.get("caption") or ""
    if call.get("parse_mode") != "HTML":
        return text
    markup = Markup()
    markup.feed(text)
    markup.close()
    require(not markup.open, "unclosed tag")
    require(text.count("<") == 2 * text.count("</"), "a bare < in HTML")
    return markup.text


def units(text):
    return len(text.encode("utf-16-le")) // 2


def checked_call(method, call):
    """The call with its files in their places. An edit's new media is laid out like a send."""
    files = {name: value for name, value in call.items() if isinstance(value, bytes)}
    media = json.loads(call["media"]) if method == "editMessageMedia" else {}
    attached = {
        name: value.removeprefix("attach://")
        for name, value in (call | media).items()
        if isinstance(value, str) and value.startswith("attach://")
    }
    call = {name: value for name, value in call.items() if name not in attached.values()}
    _check_fields(method, call)
    call |= media | {name: files[part] for name, part in attached.items()}
    if media:
        method, call[media["type"]] = f"send{media['type'].title()}", call.pop("media")
    _check_limits(method, call)
    return call


def _check_limits(method, call):
    length = units(plain_text(call))
    if method in ("sendMessage", "editMessageText"):
        require(1 <= length <= 4096, "text is 1-4096 characters")
    require(length <= (200 if method == "answerCallbackQuery" else 4096), "toast is too long")
    require("caption" not in call or length <= 1024, "caption is at most 1024 characters")
    rows = json.loads(call.get("reply_markup", "{}")).get("inline_keyboard", [])
    require(
        sum(map(len, rows)) <= 100 and all(1 <= len(row) <= 8 for row in rows), "keyboard shape"
    )
    for button in (button for row in rows for button in row):
        require(button["text"].strip(), "a button needs text")
        require(1 <= len(button["callback_data"].encode()) <= 64, "callback_data is 1-64 bytes")
    for command in json.loads(call.get("commands", "[]")):
        require(1 <= len(command["description"]) <= 256, "description is 1-256 characters")
    if method == "sendPhoto":
        short, long = sorted(Image.open(io.BytesIO(call["photo"])).size)
        require(len(call["photo"]) <= 10**7, "a photo is at most 10 MB")
        require(short + long <= 10_000 and long <= 20 * short, "photo dimensions")
    if method == "sendVideo":
        _check_video(call)
    require(len(call.get("document", b"")) <= 50 * 10**6, "a document is at most 50 MB")


def _check_video(call):
    video, thumbnail = call["video"], Image.open(io.BytesIO(call["thumbnail"]))
    require(len(video) <= 50 * 10**6, "a video is at most 50 MB")
    require(video.index(b"moov") < video.index(b"mdat"), "streaming needs the index first")
    require(thumbnail.format == "JPEG" and max(thumbnail.size) <= 320, "thumbnail shape")
    require(len(call["thumbnail"]) < 200_000, "a thumbnail is under 200 kB")
    with av.open(io.BytesIO(video)) as clip:
        stream = clip.streams.video[0]
        codecs = (
            stream.codec_context.name,
            stream.codec_context.pix_fmt,
            clip.streams.audio[0].codec_context.name,
        )
        require(codecs == ("h264", "yuv420p", "aac"), "only H.264 with AAC is sure to play")
        stated = int(call["width"]), int(call["height"])
        require(
            stated == (stream.codec_context.width, stream.codec_context.height),
            "the stated size is the true one",
        )
        require(abs(int(call["duration"]) - clip.duration / 1e6) <= 1, "the stated length is true")


@cache
def _described_methods():
    path = SHARED / "botapi/api.json"
    return json.loads(path.read_bytes())["methods"] if path.exists() else None


def _check_fields(method, call):
    if methods := _described_methods():
        require(method in methods, f"there is no method {method}")
        fields = methods[method].get("fields", [])
        require(set(call) <= {x["name"] for x in fields}, f"unknown field in {sorted(call)}")
        require({x["name"] for x in fields if x["required"]} <= set(call), "a field is missing")
