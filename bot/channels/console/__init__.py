"""The officers' pages under /admin. They are in English."""
