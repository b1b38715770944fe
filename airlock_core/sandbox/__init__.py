"""Running a command with no way out but those that were named. Nothing here needs Django.

Describe a `bubblewrap.Sandbox` and give it to `running.run`. `proxy.AllowListProxy` is its only network, and also
stands behind the egress gate's browser.
"""
