"""Requests that leave this process: to tenants' URLs (`outbound.py`), to webhooks, to models and to Airlock itself."""
