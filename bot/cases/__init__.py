"""The rules of a case. They write no message and no SQL."""
