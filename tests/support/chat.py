"""Talks to the conversation on a real database, with results in place of a scanner."""

import zipfile
from dataclasses import replace

import numpy as np

from bot.cases import log
from bot.chat import documents, intake, pictures
from bot.chat.context import TELEGRAM, Context
from bot.chat.conversation import converse
from bot.chat.messages import Incoming, Message, Place, Tap, Text, Upload
from bot.chat.turn import Turn
from bot.config.settings import Settings
from bot.content.language import speaking
from bot.content.layout import lines
from bot.content.loader import content
from inference import outputs
from inference.labels import RICE_LABELS
from inference.media.photos import write_photo
from inference.result import ClipResult, Creature, Lesion, PhotoResult, ranked
from storage import cases, farmers, jobs, outbox, staff
from storage.database import connect, transaction
from storage.media import Media
from tests.support.bot_api import TOKEN

ADMIN = 9


def new_context(data, admins=(ADMIN,)):
    settings = Settings(data=data, telegram_token=TOKEN, admins=admins)
    db = connect(settings.database)
    db.execute("PRAGMA synchronous = OFF")
    staff.follow_settings(db, settings.admins)
    return Context(db, Media(data), settings)


def _opinion(verdict, labels):
    chances = (0.95, 0.03, 0.01) if verdict == "diagnosis" else (0.5, 0.35, 0.1)
    scores = ranked(dict.fromkeys(RICE_LABELS, 0.001) | dict(zip(labels, chances, strict=False)))
    common = {"width": 640, "height": 480, "model": "m1", "verdict": verdict}
    return common | {"label": labels[0], "confidence": chances[0], "scores": scores}


def photo_result(*labels, verdict="diagnosis", signature=(1, 0), **more):
    given = _opinion(verdict, labels) | {"needed": 0.8, "signature": signature}
    return PhotoResult(**given | more)


def creature_result(group, confidence=0.9, signature=(0, 1)):
    """As the scanner gives it: unsure, with scores of the leaf model that mean nothing."""
    seen = Creature(group=group, confidence=confidence)
    return photo_result("hispa", verdict="unsure", signature=signature, creature=seen, needed=1)


def clip_result(*labels):
    lesions = [
        Lesion(id=n, label=x, score=0.9, boxes={0: (1, 2, 30, 40)}) for n, x in enumerate(labels)
    ]
    opinion = _opinion("diagnosis", list(dict.fromkeys(labels)))
    return ClipResult(**opinion, frames=9, duration=1, key_frames=(0,), lesions=lesions)


def words(message):
    return lines(message.title, message.text)


def buttons(message):
    return [button for row in message.buttons for button in row]


class Chatter:
    def __init__(self, context, account, chat=None, language="en", name="Farmer", channel=TELEGRAM):
        self.context, self._read = context, 0
        self._sender = Incoming(
            channel, str(account), str(chat or account), Text(""), name, language
        )
        self.outcome = None

    @property
    def farmer(self):
        return farmers.find(self.context.db, self._sender.channel, self._sender.account)

    def inbox(self):
        entries = outbox.of_channel(self.context.db, self._sender.channel, self._read)
        self._read = max((entry.id for entry in entries), default=self._read)
        mine = (x for x in entries if x.envelope.chat == self._sender.chat)
        messages = [Message.model_validate_json(entry.message) for entry in mine]
        for message in messages:
            pictures.prepare(self.context.media, message.attachment)
        return messages

    def sends(self, sent):
        """The last reply, if there was one."""
        self.inbox()
        with transaction(self.context.db):
            self.outcome = converse(self.context, replace(self._sender, content=sent))
        self._write_documents()
        return next(reversed(self.inbox()), None)

    def _write_documents(self):
        db = self.context.db
        for job in (x for x in jobs.pending(db) if x.task not in ("scan", "boxes", "voice")):
            turn = Turn(self.context, farmers.get(db, job.farmer_id), job.chat)
            with speaking(turn.farmer.language):
                for message in documents.write(self.context, job):
                    turn.say(message)
            jobs.finish(db, job.id)

    def says(self, text):
        return self.sends(Text(text))

    def taps(self, message, which):
        listed = buttons(message)
        chosen = (
            listed[which] if isinstance(which, int) else next(x for x in listed if which in x.text)
        )
        return self.sends(Tap(chosen.action, "1"))

    def has_field(self, name, latitude, longitude):
        self.says(f"/field {name}")
        self.sends(Place(latitude, longitude))

    def scans(self, *results, days_ago=0):
        for result in results:
            self.sends(Upload("file", "album" if len(results) > 1 else None))
            self._scan(jobs.get(self.context.db, self.outcome.job_id), result)
        return self._answer(days_ago)

    def gets(self, job, result):
        """The answer to a file that was sent earlier."""
        self._scan(job, result)
        return self._answer(0)

    def _scan(self, job, result):
        media, picture = self.context.media, np.full((48, 64, 3), 99, np.uint8)
        stem = media.new_stem(job.farmer_id)
        for ending in (outputs.LABELLED_PHOTO, outputs.CLEAN_PHOTO, outputs.STILLS):
            write_photo(picture, media.path(stem + ending))
        if result.kind == "clip":
            with zipfile.ZipFile(media.path(stem + outputs.KEY_FRAMES), "w") as frames:
                frames.write(media.path(stem + outputs.STILLS), "0.jpg")
        intake.record_scan(self.context, job, stem, result)
        jobs.finish(self.context.db, job.id)

    def _answer(self, days_ago):
        db = self.context.db
        for case_id in cases.scanned_but_open(db, self.farmer.id):
            sql = "UPDATE cases SET last_arrival = last_arrival - 5, created = created - ?"
            db.execute(f"{sql} WHERE id = ?", [days_ago * 86400, case_id])
            intake.answer_if_ready(self.context, case_id)
        return self.inbox()[-1]

    @property
    def case(self):
        """Their newest."""
        sql = "SELECT max(id) FROM cases WHERE farmer_id = ?"
        db = self.context.db
        return log.load(db, db.execute(sql, [self.farmer.id]).fetchone()[0])

    def answers_for(self, card, problem):
        """Gives the key this problem's likeliest answers, and returns its last card."""
        while (key := self.case.state.key) and key.question:
            option = content().usual_answer(problem, key.question)
            card = self.taps(card, list(content().questions[key.question].options).index(option))
        return card

    def findings(self):
        sql = (
            "SELECT label, basis FROM findings WHERE case_id ="
            " (SELECT max(id) FROM cases WHERE farmer_id = ?)"
        )
        return dict(self.context.db.execute(sql, [self.farmer.id]).fetchall())
