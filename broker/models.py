"""Defines the broker's tables.

Money is kept in whole billionths and time in milliseconds, so that sums are exact on every database.
"""

from django.db import models

from airlock_core.models import RandomId, new_id
from evidence.models import Log, Run


class Controls(models.Model):
    """Stores a lab's stop switch and daily budget. `revision` changes whenever its tools, tags or policy do."""

    log = models.OneToOneField(Log, models.PROTECT, primary_key=True, related_name="controls")
    revision = models.CharField(max_length=36, default=new_id)
    stopped = models.BooleanField(default=False)
    max_calls = models.BigIntegerField(null=True)
    max_cost = models.BigIntegerField(null=True)
    max_time = models.BigIntegerField(null=True)
    day = models.IntegerField(default=0)
    used_calls = models.BigIntegerField(default=0)
    used_cost = models.BigIntegerField(default=0)
    used_time = models.BigIntegerField(default=0)
    max_tokens = models.BigIntegerField(null=True)
    used_tokens = models.BigIntegerField(default=0)


class ServerKind(models.TextChoices):
    MCP = "mcp"
    HTTP = "http"
    STDIO = "stdio"


class ToolServer(RandomId):
    """Stores a lab's tool server.

    Its URL never changes, so its credential is only ever sent to the server that it was given for.
    """

    log = models.ForeignKey(Log, models.PROTECT, related_name="tool_servers")
    name = models.CharField(max_length=64)
    kind = models.CharField(max_length=8, choices=ServerKind)
    url = models.CharField(max_length=2000)
    sealed_credential = models.BinaryField(null=True)
    status_only = models.BooleanField(default=False, help_text="Its arguments and results are not logged.")
    verdict_seq = models.BigIntegerField(null=True, help_text="The log entry of its vetting verdict.")
    checked_at = models.BigIntegerField(default=0)
    recheck = models.BooleanField(default=False, help_text="A run that may use it has begun since `checked_at`.")
    error = models.TextField(blank=True)
    refused_tools = models.JSONField(null=True, help_text="The name and the reason of each that cannot be offered.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["log", "name"], name="one_server")]


class Tool(models.Model):
    """Stores one tool of a server.

    `definition` is the pinned one, as JSON. While `offered` differs from it, the tool is suspended.
    """

    server = models.ForeignKey(ToolServer, models.CASCADE, related_name="tools")
    name = models.CharField(max_length=128)
    definition = models.TextField(help_text="Empty for a new tool that no admin has accepted.")
    offered = models.TextField(help_text="What the server says now. Empty if it no longer has the tool.")
    route = models.JSONField(null=True, help_text="For an HTTP tool: its method, path and parameters.")
    price = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["server", "name"], name="one_tool")]

    @property
    def suspended(self) -> bool:
        return self.definition != self.offered


class ToolSession(models.Model):
    """Stores a run's own session on a stateful MCP server, so that every process of the service uses the same one."""

    server = models.ForeignKey(ToolServer, models.CASCADE, related_name="sessions")
    run = models.ForeignKey(Run, models.DO_NOTHING, db_constraint=False, related_name="+", db_index=False)
    sealed_headers = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "server"], name="one_session")]


class PolicyVersion(models.Model):
    """Stores a published version of a lab's policy. The document itself is the payload of entry `seq`."""

    log = models.ForeignKey(Log, models.PROTECT, related_name="policies")
    version = models.IntegerField()
    seq = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["log", "version"], name="one_policy")]


class Grant(models.Model):
    """Stores what a brokered run may use, and has used. A child's calls are charged to it and to all above it."""

    run = models.OneToOneField(Run, models.PROTECT, primary_key=True, related_name="grant")
    lineage = models.TextField(help_text="The ids from its root down to itself, with spaces between.")
    tools = models.TextField(help_text="`server.tool` and `server.*`, with spaces between.")
    max_calls = models.BigIntegerField(null=True)
    max_cost = models.BigIntegerField(null=True)
    deadline = models.BigIntegerField(null=True)
    used_calls = models.BigIntegerField(default=0)
    used_cost = models.BigIntegerField(default=0)
    exposure = models.TextField(default="{}", help_text="On a root: the tools that its tree has used, with their tags.")
    token_expires = models.BigIntegerField()
    granted_models = models.TextField(default="", help_text="`provider/model` and `provider/*`, with spaces between.")
    max_tokens = models.BigIntegerField(null=True)
    used_tokens = models.BigIntegerField(default=0, help_text="Like `used_cost`, it includes what is only reserved.")
    input_tokens = models.BigIntegerField(default=0, help_text="This and the next two are of model calls that ended.")
    output_tokens = models.BigIntegerField(default=0)
    model_cost = models.BigIntegerField(default=0)


class CallState(models.TextChoices):
    DENIED = "denied"
    HELD = "held"
    REJECTED = "rejected"
    EXPIRED = "expired"
    FORWARDING = "forwarding"
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"


class Call(RandomId):
    """Stores a call's state. Its arguments and result are only in the log, so that erasing the run erases them."""

    log = models.ForeignKey(Log, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="calls")
    run = models.ForeignKey(Run, models.DO_NOTHING, db_constraint=False, related_name="+", db_index=False)
    seq = models.BigIntegerField()
    last_seq = models.BigIntegerField()
    tool = models.CharField(max_length=200)
    decision = models.CharField(max_length=8)
    state = models.CharField(max_length=16, choices=CallState)
    price = models.BigIntegerField()
    time = models.BigIntegerField()
    due = models.BigIntegerField(null=True, help_text="When its hold expires, or its forward is given up for lost.")
    request_print = models.CharField(max_length=64)
    idempotency_key = models.CharField(max_length=64, null=True)
    awaits_collection = models.BooleanField(help_text="It was held, and its agent has not had the outcome.")
    is_local = models.BooleanField(default=False, help_text="The agent makes it itself, so the broker only decides.")

    class Meta:
        indexes = [
            models.Index(fields=["log", "seq"]),
            models.Index(fields=["due"], name="due_calls", condition=models.Q(due__isnull=False)),
            models.Index(fields=["run"], name="uncollected_calls", condition=models.Q(awaits_collection=True)),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["idempotency_key"], name="one_call_a_key", condition=models.Q(idempotency_key__isnull=False)
            )
        ]


class ProviderKind(models.TextChoices):
    OPENAI = "openai"
    ANTHROPIC = "anthropic"


class ModelProvider(RandomId):
    """Stores a lab's model API. Its URL never changes, so its credential is only ever sent where it was meant to go."""

    log = models.ForeignKey(Log, models.PROTECT, related_name="model_providers")
    name = models.CharField(max_length=64)
    kind = models.CharField(max_length=16, choices=ProviderKind)
    url = models.CharField(max_length=2000)
    sealed_credential = models.BinaryField(null=True)
    prices = models.JSONField(default=dict, help_text="By model and kind of token, for a million of them.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["log", "name"], name="one_model_provider")]


class ModelCall(RandomId):
    """Stores what one request to a model was charged. Until it ends, its usage is the estimate of its prompt."""

    log = models.ForeignKey(Log, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="model_calls")
    lineage = models.TextField(help_text="The runs that it is charged to. The last is its own.")
    model = models.CharField(max_length=300, help_text="As `provider/model`.")
    time = models.BigIntegerField()
    due = models.BigIntegerField(null=True, help_text="While it is open: when it is lost, unless its process says not.")
    reserved_tokens = models.BigIntegerField()
    reserved_cost = models.BigIntegerField()
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    cost = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["log", "time"]),
            models.Index(fields=["due"], name="open_model_calls", condition=models.Q(due__isnull=False)),
        ]


class SeenPart(models.Model):
    """Stores the digest of a part of a live run's conversations that is on the log already."""

    pk = models.CompositePrimaryKey("run", "digest")
    run = models.ForeignKey(Run, models.DO_NOTHING, db_constraint=False, related_name="+", db_index=False)
    digest = models.BigIntegerField()
    owed = models.TextField(null=True, help_text="For a stored answer with denied calls: their results, as JSON.")
