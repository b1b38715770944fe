"""Labs' trace files, recognised by content and read as transcripts. Start at `reading.open_traces`."""
