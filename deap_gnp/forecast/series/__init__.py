"""A series before any network sees it: reading, the calendar, seasons, trend and scaling."""
