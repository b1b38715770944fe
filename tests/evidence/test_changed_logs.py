from types import SimpleNamespace

from evidence.log import changes


def test_log_is_visited_until_it_is_settled_and_then_only_when_it_grows_or_time_passes(world, monkeypatch):
    sweep, now = changes.ChangedLogs(), 0
    monkeypatch.setattr(changes, "time", SimpleNamespace(monotonic=lambda: now))

    def visited(unsettled=""):
        names = []
        sweep.visit(lambda log: names.append(log.name) or log.name != unsettled)
        return names

    assert (visited("acme"), visited(), visited()) == (["_consortium", "acme"], ["acme"], [])
    world.lab.post("/runs")
    assert (visited(), visited()) == (["acme"], [])
    now += 30
    assert visited() == ["_consortium", "acme"]
    world.lab.with_key()
    assert (visited(), visited()) == (["_consortium", "acme"], [])
