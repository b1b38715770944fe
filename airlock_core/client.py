"""The client, under the name that it has in the full distribution. Its source is in `client/`."""

from airlock_client.errors import Held, Refused
from airlock_client.jobs import job_from_environment
from airlock_client.runs import Run
from airlock_client.service import DEFAULT_URL, Answer, Client

__all__ = ["DEFAULT_URL", "Answer", "Client", "Held", "Refused", "Run", "job_from_environment"]
