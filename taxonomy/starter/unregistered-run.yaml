key: unregistered-run
name: Unregistered run
claim: ran without being logged
definition: A compute provider's inventory shows agent work for which the lab's log holds no run.
counts:
  - A job in the audit's scope with no logged run, or with fewer logged runs than the provider counts.
does_not_count:
  - A job that never started, or whose exemption the auditor accepted.
severity: high
references: [OWASP ASI10]
source: reconciliation
