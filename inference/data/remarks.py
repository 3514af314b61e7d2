"""What a reader left out, so that nothing is dropped in silence."""

from collections import defaultdict

_SHOWN = 3


class Remarks:
    """Collects cases under their cause, so that a thousand alike make one line."""

    def __init__(self) -> None:
        self._cases: dict[str, list[str]] = defaultdict(list)

    def add(self, cause: str, case: str) -> None:
        self._cases[cause].append(case)

    def lines(self) -> list[str]:
        return [
            f"{cause} ({len(cases)}): {'; '.join(cases[:_SHOWN])}{'; …' * (len(cases) > _SHOWN)}"
            for cause, cases in self._cases.items()
        ]
