"""The conversation: what we say, once for every channel."""
