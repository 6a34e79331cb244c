"""How events are packed into bytes: server-sent events, AWS event streams, JSON arrays and lines, or one document."""
