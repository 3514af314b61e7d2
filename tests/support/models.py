"""Versions in a registry, without the training."""

import hashlib

from inference.models.registry import Attempt, Role, Version


def promote(registry, weights):
    role, version = Role.CLASSIFIER, hashlib.sha256(weights).hexdigest()[:8]
    registry.learnt_path(version).parent.mkdir(parents=True, exist_ok=True)
    registry.learnt_path(version).write_bytes(weights)
    base, replaced = registry.base_version(role), registry.live_version(role)
    figures = {"created": 0, "cases": 20, "before": 0.5, "after": 0.9}
    promoted = Version(role=role, version=version, base=base, replaced=replaced, **figures)
    registry.record(role, Attempt(base=base, keys=frozenset()), promoted)
    return version
