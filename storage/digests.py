"""What is stored in place of a secret, so that a copy of the database lets nobody in."""

import hashlib


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
