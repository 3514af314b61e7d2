"""Counts the clicks and keys that a reviewer who knows the truth needs for 150 photos.

    python -m benchmarks.reviewing DATA SPLIT CACHE SOURCE...

The reviewer reads the console's real pages and sends their forms. The shipped model has trained
on every source, so each is also run with half the photos' scores swapped among them, which leaves
it as often right as a model that never saw the source, and again with no scores at all.
Each photo is scanned once, and its result kept in the folder CACHE.
"""

import asyncio
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from benchmarks.deployment import Officer, add_case, signed_in
from bot.cases import log
from bot.chat.context import TELEGRAM, Context
from bot.config.settings import Settings
from bot.jobs.service import Service
from inference import outputs
from inference.data.dataset import read_dataset
from inference.result import PhotoResult
from storage import farmers

PHOTOS, RUNS = 150, 5
FROM_LIST = 2
"""Clicks to pick a label that has no button: one opens the list, and one picks."""
Scanned = list[tuple[str, PhotoResult]]
_SCANNED = TypeAdapter(Scanned)


class Page(HTMLParser):
    """Its controls' values by name, and the addresses of its forms and links."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.values, self.addresses = defaultdict[str, list[str]](list), list[str]()
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag in ("input", "button") and "name" in given:
            self.values[given["name"]].append(given["value"])
        self.addresses.append(given.get("action") or given.get("href", ""))

    def address(self, part: str) -> str | None:
        return next((x for x in self.addresses if part in x), None)


class Reviewer:
    def __init__(self, officer: Officer, truth: dict[int, str]) -> None:
        self._officer, self._truth, self.clicks = officer, truth, 0

    async def review_all(self) -> None:
        page = await self._follow("/admin/groups")
        while page.values["shown"]:
            page = await self._label_groups(page)
        for state in ("open", "sample"):
            page = await self._follow(f"/admin/cases?state={state}")
            if first := page.address("/admin/cases/"):
                page = await self._follow(first)
            while page.values["seen"]:
                page = await self._judge(page)

    async def _label_groups(self, page: Page) -> Page:
        members = defaultdict(list)
        for group, seen in zip(page.values["groups"], page.values["shown"], strict=True):
            members[group].append(seen)
        form = [(name, x) for name in ("shown", "groups") for x in page.values[name]]
        for group, photos in members.items():
            ticked, *others = page.values[f"group{group}"]
            costs = dict.fromkeys(others, 1) | {ticked: 0}
            counts = Counter(map(self._label_of, photos))
            label = max(counts, key=lambda x: counts[x] - costs.get(x, FROM_LIST))
            self.clicks += costs.get(label, FROM_LIST) + len(photos) - counts[label]
            form.append((f"group{group}", label))
            for seen in photos:
                if (own := self._label_of(seen)) == label:
                    form.append(("kept", seen))
                elif own in page.values[f"photo{seen}"]:
                    form += [("kept", seen), (f"photo{seen}", own)]
        return await self._send(page, "/admin/groups", form)

    async def _judge(self, page: Page) -> Page:
        label = self._label_of(page.values["seen"][0])
        self.clicks += 0 if label in page.values["label"] else FROM_LIST
        hidden = [(name, x) for name in ("seen", "following") for x in page.values[name][:1]]
        return await self._send(page, page.address("/verdict") or "", [*hidden, ("label", label)])

    def _label_of(self, seen: str) -> str:
        return self._truth[int(seen.partition(".")[0])]

    async def _follow(self, address: str) -> Page:
        self.clicks += 1
        return Page(await (await self._officer.get(address, raise_for_status=True)).text())

    async def _send(self, page: Page, address: str, form: list[tuple[str, str]]) -> Page:
        self.clicks += 1
        data = [("token", page.values["token"][0]), *form]
        response = await self._officer.post(address, data=data, raise_for_status=True)
        return Page(await response.text())


async def review(photos: Scanned) -> tuple[int, float]:
    """The clicks, and the share of the photos that end with the right verdict."""
    truth = dict[int, str]()

    def fill(context: Context) -> None:
        farmer = farmers.add(context.db, TELEGRAM, "1", "", "en")
        for label, result in photos:
            case_id, stem = add_case(context, farmer.id, result)
            context.media.path(stem + outputs.CLEAN_PHOTO).touch()
            truth[case_id] = label

    def share_right(context: Context) -> float:
        cases = filter(None, (log.load(context.db, case_id) for case_id in truth))
        return sum(case.state.verdict == truth[case.id] for case in cases) / len(truth)

    with tempfile.TemporaryDirectory() as folder:
        service = Service(Settings(data=Path(folder)))
        async with signed_in(service) as officer:
            await service.transact(fill)
            await (reviewer := Reviewer(officer, truth)).review_all()
        right = await service.transact(share_right)
        service.store.close()
    return reviewer.clicks, right


def scanned(data: Path, source: str, split: str, cache: Path) -> Scanned:
    if not (kept := cache / f"{source}-{split}.json").exists():
        from inference.models.loaded import Models
        from inference.pipelines.photo import scan_photo

        models = Models(Settings(data=cache).registry.live_paths(), "cpu", large_models=False)
        samples = (x for x in read_dataset(data) if (x.source, x.split) == (source, split))
        cache.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(
            _SCANNED.dump_json([(x.label, scan_photo(models, x.path)) for x in samples])
        )
    return _SCANNED.validate_json(kept.read_bytes())


def half_swapped(photos: Scanned) -> Scanned:
    order = np.random.default_rng(0).permutation(len(photos)).tolist()
    donors = dict(pairwise(order[: len(order) // 2]))
    return [
        (label, photos[donors.get(n, n)][1].model_copy(update={"signature": result.signature}))
        for n, (label, result) in enumerate(photos)
    ]


def without_scores(photos: Scanned) -> Scanned:
    labels = sorted(photos[0][1].scores)
    scores = dict.fromkeys(labels, chance := 1 / len(labels))
    opinion = {"verdict": "unsure", "label": labels[0], "confidence": chance, "scores": scores}
    return [(label, result.model_copy(update=opinion)) for label, result in photos]


async def main(data: Path, split: str, cache: Path, sources: list[str]) -> None:
    print("| source | photos | scores | the model is right | clicks and keys | verdicts right |")
    print("| --- " * 6 + "|")
    for source in sources:
        own = scanned(data, source, split, cache)
        variants = {"its own": own, "half swapped": half_swapped(own), "none": without_scores(own)}
        for name, photos in variants.items():
            orders = (np.random.default_rng(x).permutation(len(photos)) for x in range(RUNS))
            runs = [await review([photos[x] for x in order[:PHOTOS]]) for order in orders]
            clicks, right = zip(*runs, strict=True)
            guessed = statistics.mean(label == x.label for label, x in photos)
            print(
                f"| {source} | {min(PHOTOS, len(photos))} | {name} | {guessed:.0%}"
                f" | {statistics.median(clicks)} ({min(clicks)}–{max(clicks)}) | {min(right):.0%} |"
            )


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), sys.argv[4:]))
