from typing import Any

from rest_framework import serializers

from airlock_core.api.fields import Body, pattern_field
from airlock_core.api.routing import route
from airlock_core.tenants.access import Actor, Permission
from airlock_core.tools.rules import MAX_RULE_LENGTH
from broker.policy import checking, versions
from broker.policy.deciding import MAX_RULES, STARTING_POLICY, Effect, Policy
from broker.policy.ready import READY_POLICIES
from evidence.log.reading import own_log


class PolicyRule(Body):
    name = pattern_field(
        r"^[A-Za-z0-9][A-Za-z0-9 _.-]*\Z",
        "Use letters, digits, spaces, dots and hyphens, and begin with a letter or digit.",
        max_length=64,
    )
    effect = serializers.ChoiceField([effect.value for effect in Effect])
    when = serializers.CharField(max_length=MAX_RULE_LENGTH, help_text="A CEL condition.")


class PolicyBody(Body):
    mode = serializers.ChoiceField(
        ["enforce", "observe"], default="enforce", help_text="`observe` logs holds and allows."
    )
    rules = serializers.ListField(child=PolicyRule(), max_length=MAX_RULES)


class PolicyAnswer(PolicyBody):
    version = serializers.IntegerField()


class PublishedPolicy(PolicyAnswer):
    warnings = serializers.ListField(child=serializers.CharField(), help_text="Each names a tool that the lab lacks.")


def _described(policy: Policy) -> dict[str, Any]:
    return {"version": policy.version, **policy.document}


@route("GET", "/policy", Permission.READ_LAB, answer=PolicyAnswer)
def get_policy(actor: Actor) -> dict[str, Any]:
    return _described(versions.current_policy(own_log(actor).pk))


@route("PUT", "/policy", Permission.CONFIGURE_LAB, body=PolicyBody, answer=PublishedPolicy, example=STARTING_POLICY)
def publish_policy(actor: Actor, **document: Any) -> dict[str, Any]:
    """Publish a new version. It decides from the next call on."""
    checking.require_workable(document)
    published = versions.publish_policy(actor, log_id := own_log(actor).pk, document)
    return {**_described(published), "warnings": checking.warnings_for(log_id, document)}


class ReadyPolicyAnswer(serializers.Serializer):
    name = serializers.CharField()
    description = serializers.CharField()
    policy = PolicyBody(help_text="A body for `PUT /policy`.")


class ReadyPoliciesAnswer(serializers.Serializer):
    results = ReadyPolicyAnswer(many=True)
    next = serializers.CharField(allow_null=True)


@route("GET", "/policy/ready", Permission.READ_LAB, answer=ReadyPoliciesAnswer)
def list_ready_policies(actor: Actor) -> dict[str, Any]:
    """List policies that can be published as they are."""
    results = [
        {"name": name, "description": ready.description, "policy": ready.document}
        for name, ready in READY_POLICIES.items()
    ]
    return {"results": results, "next": None}


class ReplayBody(PolicyBody):
    runs = serializers.IntegerField(min_value=1, max_value=5000, default=200, help_text="How many of the latest runs.")


class ReplayAnswer(serializers.Serializer):
    runs = serializers.IntegerField()
    calls = serializers.IntegerField()
    changed = serializers.IntegerField()
    changes = serializers.ListField(child=serializers.DictField(child=serializers.CharField()))


@route("POST", "/policy/replay", Permission.OPERATE_LAB, body=ReplayBody, answer=ReplayAnswer, slow=True)
def replay_policy(actor: Actor, runs: int, **document: Any) -> versions.Replay:
    """Show which past decisions a draft would change. Nothing is stored."""
    return versions.replay(own_log(actor).pk, document, runs)
