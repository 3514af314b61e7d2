"""/models, and the words for a retraining's outcome."""

from datetime import UTC, datetime

from bot.chat.messages import Message, button
from bot.chat.routes import on_command, on_tap
from bot.chat.turn import Turn, out_of_date
from bot.content.language import N_, _, day
from bot.content.layout import lines, paragraphs
from bot.content.names import name_of
from inference.errors import InputError
from inference.models.promotion import FEWEST_NEW, Decision
from inference.models.registry import Registry, Role, Version

SHOWN = 8
_NAMES = {Role.CLASSIFIER: N_("Photo model"), Role.DETECTOR: N_("Clip model")}
_REASONS = {
    "promoted": N_("Promoted: version {version} is now live."),
    "too_few": N_(
        "Skipped: too little is new (cases: {cases}). It takes {fewest}, from several people."
    ),
    "no_reference": N_("Skipped: PADDYSCAN_REFERENCE is not set."),
    "no_gain": N_("Not promoted: the gain could be luck."),
    "inconsistent": N_("Not promoted: the labels do not follow the pictures."),
    "forgets": N_("Not promoted: it got worse on the original data."),
    "class_worse": N_("Not promoted: it got worse at {name}."),
}


@on_command("models", "admin", (4, N_("Model versions")))
def command(turn: Turn) -> None:
    turn.rewrite(versions(turn.context.settings.registry))


@on_tap("model", "admin")
def use(turn: Turn, version: str) -> None:
    try:
        turn.context.settings.registry.use(version)
    except InputError:
        raise out_of_date() from None
    turn.toast = _("Saved")
    command(turn)


def versions(registry: Registry) -> Message:
    texts, others = [], []
    for role in Role:
        notes = {x.version: _history(x) for x in reversed(registry.usable(role)[-SHOWN:])} | {
            registry.base_version(role): _("Without local learning")
        }
        live = registry.live_version(role)
        rows = (f"{'✅' if x == live else '▫️'} {x} · {note}" for x, note in notes.items())
        texts.append(lines(_(_NAMES[role]), *rows))
        others += [version for version in notes if version != live]
    others.sort(key=lambda version: version != registry.rollback_target())
    rows_of_buttons = [[button("↩️ " + _("Use {version}", version=x), "model", x)] for x in others]
    return Message(title=_("Model versions"), text=paragraphs(*texts), buttons=rows_of_buttons)


def outcome(decisions: dict[Role, Decision] | None) -> Message:
    if decisions is None:
        return Message(title=_("Retraining"), text=_("It failed, and the log says why."))
    return Message(title=_("Retraining"), text=paragraphs(*(_told(*x) for x in decisions.items())))


def _told(role: Role, decision: Decision) -> str:
    values = {"version": decision.version, "cases": decision.cases, "name": name_of(decision.label)}
    tried = decision.reason not in ("too_few", "no_reference")
    return lines(
        _(_NAMES[role]),
        _(_REASONS[decision.reason], **values, fewest=FEWEST_NEW),
        _figures(decision.cases, decision.before, decision.after) if tried else None,
    )


def _history(version: Version) -> str:
    when = day(datetime.fromtimestamp(version.created, UTC).astimezone())
    return f"{when} · {_figures(version.cases, version.before, version.after)}"


def _figures(cases: int, before: float, after: float) -> str:
    change = f"{before:.0%} → {after:.0%}"
    return _("{change} on local cases ({count})", change=change, count=cases)
