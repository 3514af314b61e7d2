"""Talks to the conversation on a real database, with results in place of a scanner."""

from dataclasses import replace

import numpy as np

from bot.cases import log
from bot.chat import documents, intake, pictures
from bot.chat.context import TELEGRAM
from bot.chat.conversation import converse
from bot.chat.messages import Incoming, Message, Place, Tap, Text, Upload
from bot.chat.turn import Turn
from bot.content.language import speaking
from bot.content.layout import lines
from bot.content.loader import content
from inference import outputs
from inference.labels import RICE_LABELS
from inference.media.photos import write_photo
from inference.result import ClipResult, Lesion, PhotoResult, ranked
from storage import farmers, jobs, outbox
from storage.database import transaction

ADMIN = 9


def _opinion(verdict, labels):
    chances = (0.95, 0.03, 0.01) if verdict == "diagnosis" else (0.5, 0.35, 0.1)
    scores = ranked(dict.fromkeys(RICE_LABELS, 0.001) | dict(zip(labels, chances, strict=False)))
    common = {"width": 640, "height": 480, "model": "m1", "verdict": verdict}
    return common | {"label": labels[0], "confidence": chances[0], "scores": scores}


def photo_result(*labels, verdict="diagnosis", signature=(1, 0), **more):
    given = _opinion(verdict, labels) | {"needed": 0.8, "signature": signature}
    return PhotoResult(**given | more)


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
    def __init__(self, context, account, chat=None, language="en", name="Farmer"):
        self.context, self._read = context, 0
        self._sender = Incoming(
            TELEGRAM, str(account), str(chat or account), Text(""), name, language
        )
        self.outcome = None

    @property
    def farmer(self):
        return farmers.find(self.context.db, TELEGRAM, self._sender.account)

    def inbox(self):
        entries = outbox.of_channel(self.context.db, TELEGRAM, self._read)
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
        for job in (x for x in jobs.pending(db) if x.task not in ("scan", "boxes")):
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
        db, media = self.context.db, self.context.media
        for result in results:
            self.sends(Upload("file", "album" if len(results) > 1 else None))
            job = jobs.get(db, self.outcome.job_id)
            stem = media.new_stem(job.farmer_id)
            for ending in (outputs.LABELLED_PHOTO, outputs.CLEAN_PHOTO, outputs.STILLS):
                write_photo(np.full((48, 64, 3), 99, np.uint8), media.path(stem + ending))
            intake.record_scan(self.context, job, stem, result)
            jobs.finish(db, job.id)
        db.execute(
            "UPDATE cases SET last_arrival = last_arrival - 5, created = created - ? WHERE id = ?",
            [days_ago * 86400, job.case_id],
        )
        intake.answer_if_ready(self.context, job.case_id)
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
