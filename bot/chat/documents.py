"""Reports and exports as messages. The slow ones are jobs, which read outside any transaction."""

from bot.chat.context import Context
from bot.chat.messages import Attachment, Message, button
from bot.content.language import _
from bot.reports import exports
from bot.reports.field_map import draw_field_map
from bot.reports.metrics import metric_report
from bot.reports.summary import DAY, last, summarise
from inference.labels import NOT_RICE
from inference.media.photos import write_photo
from storage import tallies
from storage.jobs import Job
from storage.tallies import Scope


def write(context: Context, job: Job) -> list[Message]:
    if job.task == "metrics":
        return [_metrics(context, job.farmer_id, int(job.source))]
    if job.task == "overview":
        return _overview(context, job.farmer_id, last(int(job.source)))
    export = exports.farmers_data if job.task == "export" else exports.all_cases
    return [
        Message(attachment=Attachment(kind="file", name=name, save_as=save_as, temporary=True))
        for name, save_as in export(context.db, context.media, job.farmer_id)
    ]


def summary_message(context: Context, reader_id: int, scope: Scope, subject: str) -> Message:
    days = round((scope.until - scope.since) / DAY)
    text, chart = summarise(context.db, scope)
    picture = chart and _new_picture(context, reader_id).model_copy(update={"drawing": chart})
    title = f"📊 {subject} · " + _("last {count} days", count=days)
    return Message(title=title, text=text, attachment=picture)


def _overview(context: Context, admin_id: int, scope: Scope) -> list[Message]:
    table = button("📄 " + _("All cases as CSV"), "table")
    report = summary_message(context, admin_id, scope, _("All farmers"))
    messages = [report.model_copy(update={"buttons": [[table]]})]
    if points := [x for x in tallies.located_findings(context.db, scope) if x["label"] != NOT_RICE]:
        picture = _new_picture(context, admin_id)
        write_photo(draw_field_map(points), context.media.path(picture.name), quality=90)
        text = _("Fields that have a location. A bigger dot means more scans.")
        messages.append(Message(text=text, attachment=picture))
    return messages


def _metrics(context: Context, admin_id: int, days: int) -> Message:
    plots = _new_picture(context, admin_id, ".png")
    title, text = metric_report(context.db, days, path := context.media.path(plots.name))
    return Message(title=title, text=text, attachment=plots if path.exists() else None)


def _new_picture(context: Context, reader_id: int, ending: str = ".jpg") -> Attachment:
    return Attachment(kind="photo", name=context.media.new_stem(reader_id) + ending, temporary=True)
