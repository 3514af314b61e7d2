"""The commands, buttons and typed answers that handlers declare, and who may use each."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

Audience = Literal["anywhere", "private", "expert", "admin"]
"""All but the first need a private chat."""
Handler = TypeVar("Handler", bound=Callable[..., None])


@dataclass(frozen=True)
class Route:
    handler: Callable[..., None]
    audience: Audience
    listing: tuple[int, str] | None = None
    """A command's place in the menu, and its words there."""

    @property
    def parameters(self) -> Sequence[inspect.Parameter]:
        """Those after the turn."""
        return list(inspect.signature(self.handler).parameters.values())[1:]


COMMANDS: dict[str, Route] = {}
TAPS: dict[str, Route] = {}
TYPED_ANSWERS: dict[str, Route] = {}


def on_command(
    name: str, audience: Audience = "anywhere", listing: tuple[int, str] | None = None
) -> Callable[[Handler], Handler]:
    """A handler with a second parameter gets the text after the command."""
    return _declare(COMMANDS, name, audience, listing)


def on_tap(verb: str, audience: Audience = "anywhere") -> Callable[[Handler], Handler]:
    """Sent buttons carry their verb for good, so none may change its meaning."""
    return _declare(TAPS, verb, audience)


def on_typed(question: str, audience: Audience = "private") -> Callable[[Handler], Handler]:
    """The handler gets the subject that `Turn.expect` was given, and the text."""
    return _declare(TYPED_ANSWERS, question, audience)


def menu(*audiences: Audience) -> dict[str, str]:
    """The listed commands for these audiences, with their untranslated words."""
    listed = ((x.listing, name) for name, x in COMMANDS.items() if x.audience in audiences)
    return {name: words for (_, words), name in sorted((x, name) for x, name in listed if x)}


def _declare(
    table: dict[str, Route], name: str, audience: Audience, listing: tuple[int, str] | None = None
) -> Callable[[Handler], Handler]:
    def declare(handler: Handler) -> Handler:
        assert name not in table, f"{name} is declared twice"
        table[name] = Route(handler, audience, listing)
        return handler

    return declare
