"""Pages for canary sets and a lab's measurements."""
