"""Running text: pages, manuals and subtitles."""
