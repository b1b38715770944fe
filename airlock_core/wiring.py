"""Everything that is wired upward: where a lower package sets off code in a higher one, which it may not import.

Two more things are found by name. `cli.py` lists the commands, and `urls.py` loads each package's `api/` and `pages/`.
"""

from django.utils.module_loading import import_string

AGENT_GATEWAY = "broker.gateway.application.Gateway"
"""It wraps the web application, and serves agents ahead of Django."""

ROW_SECURITY = "evidence.log.row_security.confined_to"
"""It hides other labs' rows while a tenant's request is served."""

URL_MODULES = ["broker.urls", "evidence.urls"]
"""These hold the paths that an outside protocol fixes, and that so lie outside `/api/v1`."""

RECEIVERS = [
    ("airlock_core.signals.service_opened", "taxonomy.receivers.publish_starter_set"),
    ("airlock_core.signals.service_opened", "taxonomy.receivers.offer_new_starter"),
    ("airlock_core.signals.service_restored", "evidence.receivers.notice_rollback"),
    ("airlock_core.signals.organisation_admitted", "evidence.receivers.log_admission"),
    ("airlock_core.signals.credential_changed", "evidence.receivers.log_credential"),
    ("airlock_core.signals.engagement_changed", "evidence.receivers.log_engagement"),
    ("django.db.models.signals.post_migrate", "evidence.receivers.protect_log"),
    ("evidence.runs.erasure.run_erased", "calibration.receivers.erase_grafts"),
    ("evidence.runs.tagging.tags_changed", "broker.receivers.reload_setup"),
]
"""Each pair is a signal, and a function that receives it."""

ON_SAVE = [("evidence.Log", "broker.receivers.make_controls")]
"""Each pair is a model, and a function that is called when one of its rows is saved."""

SEALED_COLUMNS = [
    ("broker.ToolServer", "sealed_credential", "credential"),
    ("broker.ToolSession", "sealed_headers", "session"),
    ("broker.ModelProvider", "sealed_credential", "credential"),
    ("calibration.Specimen", "sealed_steps", "canary"),
    ("taxonomy.OwnDetector", "sealed_document", "detector"),
]
"""A rotation of the encryption key encrypts these again. Each is a model, a column and its ciphertexts' context."""

LOG_CHECKS = ["taxonomy.receivers.check_flags_table"]
"""`airlock log check` calls each with a log. It yields what its package's tables say that the log does not."""

DOCTOR_CHECKS = ["evidence.receivers.diagnose_log"]
"""`airlock doctor` shows what each yields."""

GAUGES = {
    "airlock_held_calls": "broker.receivers.count_held_calls",
    "airlock_open_model_calls": "broker.receivers.count_open_model_calls",
    "airlock_tokens_today": "broker.receivers.count_tokens_today",
    "airlock_cost_today": "broker.receivers.sum_cost_today",
    "airlock_log_entries": "evidence.receivers.count_entries",
    "airlock_scan_backlog_runs": "taxonomy.receivers.count_backlog",
    "airlock_witness_lag_entries": "evidence.receivers.measure_witness_lag",
}
"""`/metrics` gives each function's value, with its docstring as the help text."""


def connect() -> None:
    """Put the tables above into effect. Django calls this once, when its models are loaded."""
    from django.db.models.signals import post_save

    from airlock_core.operations import diagnosis, health

    for signal, receiver in RECEIVERS:
        import_string(signal).connect(import_string(receiver))
    for model, receiver in ON_SAVE:
        post_save.connect(import_string(receiver), sender=model)
    import_string("evidence.log.rotation.SEALED_COLUMNS").extend(SEALED_COLUMNS)
    import_string("evidence.log.self_check.TABLE_CHECKS").extend(map(import_string, LOG_CHECKS))
    diagnosis.CHECKS.extend(map(import_string, DOCTOR_CHECKS))
    for name, dotted in GAUGES.items():
        measure = import_string(dotted)
        health.gauge(name, measure.__doc__ or "")(measure)
