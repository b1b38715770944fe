"""Pages for joining, members, keys, webhooks, organisations and engagements."""
