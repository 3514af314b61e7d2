"""What Prometheus can read of a running server."""

import shutil
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 600)


class Meters:
    def __init__(self, data: Path) -> None:
        self.registry = ours = CollectorRegistry()
        ProcessCollector(registry=ours)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(f"paddyscan_{name}", meaning, registry=ours)

        self.scans = Counter(
            "paddyscan_scans", "Files scanned.", ["kind", "verdict"], registry=ours
        )
        self.failures = Counter(
            "paddyscan_failures", "Jobs that ended without a result.", ["cause"], registry=ours
        )
        self.seconds = Histogram(
            "paddyscan_scan_seconds",
            "From a file's arrival to its stored result.",
            ["kind"],
            registry=ours,
            buckets=_SECONDS,
        )
        self.ready = gauge("ready", "1 while scans can be answered.")
        self.pending_jobs = gauge("pending_jobs", "Jobs accepted and not yet done.")
        self.unsent = gauge("unsent_messages", "Messages waiting to go to Telegram.")
        self.heard_from_telegram = gauge(
            "telegram_heard_timestamp_seconds", "When the last poll or update came."
        )
        free = gauge("disk_free_bytes", "Room left for the data folder.")
        free.set_function(lambda: shutil.disk_usage(data).free)
