"""A client for Airlock, which needs only the standard library.

with Client().run(task="Pay the invoice", labels={"model": "m1"}, tools=["bank.*"]) as run:
    run.call("bank.get_balance", {})
"""

from airlock_client.asynchronous import AsyncClient, AsyncRun
from airlock_client.errors import AirlockError, Held, Refused
from airlock_client.jobs import job_from_environment
from airlock_client.runs import Run
from airlock_client.service import Client

__all__ = ["AirlockError", "AsyncClient", "AsyncRun", "Client", "Held", "Refused", "Run", "job_from_environment"]
