"""What the broker and the monitor both know of tools: tags, verbs, tool files and rules in CEL."""
