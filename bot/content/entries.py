"""The entries of the content files, each checked by itself."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, field_validator, model_validator

from bot.content.language import N_

UNKNOWN = "unknown"
"""The option that every question has."""
STAGE = "stage"
"""The question that a planting date answers."""

Id = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$", max_length=30)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=40)]
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=240)]
Urgency = Literal["low", "medium", "high", "highest"]
Effort = Literal["look", "search", "pull", "test"]
Level = Literal["always", "usually", "often", "sometimes", "rarely", "never"]
Levels = dict[str, Level]


class Entry(BaseModel, frozen=True, extra="forbid"):
    pass


class Option(Entry, frozen=True):
    text: Name
    because: Sentence


class Question(Entry, frozen=True):
    text: Sentence
    effort: Effort = "look"
    options: dict[Id, Option] = Field(min_length=2, max_length=5)
    default: Levels
    hint_only: bool = False
    not_after: dict[str, str] = {}
    """Answers to other questions that make this one pointless."""
    drawings: bool = False

    @field_validator("options")
    @classmethod
    def _add_unknown(cls, options: dict[str, Option]) -> dict[str, Option]:
        if UNKNOWN in options:
            raise ValueError(f"every question gets `{UNKNOWN}` by itself, so leave it out")
        return options | {UNKNOWN: Option(text=N_("I can't tell"), because=N_("I can't tell"))}

    @property
    def choices(self) -> list[str]:
        """The options that say something."""
        return [option for option in self.options if option != UNKNOWN]


class Healthy(Entry, frozen=True):
    answers: dict[str, Levels]


class Problem(Entry, frozen=True):
    name: Name
    group: str
    urgency: Urgency
    now: tuple[Sentence, ...] = Field(min_length=1)
    drastic: Sentence | None = None
    """A step that is hard to undo, to be taken only once `check` is answered with yes."""
    caution: Sentence | None = None
    check: Sentence
    confirmed_by: tuple[str, ...] = ()
    """Questions that make `check` needless once they show this problem's sign."""
    signs: Sentence
    cause: Sentence
    next_season: Sentence
    source: Sentence
    stages: tuple[str, ...] = Field(min_length=1)
    looks_like: tuple[str, ...] = ()
    """What a photo model that lacks this problem would call it."""
    second_question: str | None = None
    """Asked after a diagnosis from the photo, to tell it from a look-alike."""
    acute: dict[str, str] = {}
    """The answers that mean it is spreading now."""
    answers: dict[str, Levels]

    @field_validator("drastic", "caution", "second_question", mode="before")
    @classmethod
    def _empty_is_none(cls, value: object) -> object:
        """TOML has no null, so this is how a later file takes one away."""
        return None if value == "" else value

    def sentences(self) -> list[str]:
        said = (self.drastic, self.caution, self.check, self.signs, self.cause, self.next_season)
        return [self.name, *self.now, *filter(None, said)]


class Group(Entry, frozen=True):
    name: Name
    icon: str


class Creature(Entry, frozen=True):
    name: Name
    helpful: bool = False
    points_to: Levels = {}


class Stage(Entry, frozen=True):
    """Days since planting."""

    usual: int
    earliest: int
    latest: int

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not self.earliest <= self.usual <= self.latest:
            raise ValueError("`usual` must lie between `earliest` and `latest`")
        return self


class Precaution(Entry, frozen=True):
    text: Sentence
    harms: tuple[str, ...] = ()
