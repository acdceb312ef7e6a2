"""Draw, track, review and correct in a browser. It needs the extra `view`."""
