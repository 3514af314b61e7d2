"""One module for each feature. Each declares its routes, which `conversation.py` finds."""
