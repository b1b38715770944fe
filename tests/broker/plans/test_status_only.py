from broker.plans.records import submitted


def test_plan_that_names_a_status_only_tool_is_not_logged_even_if_it_cannot_be_analysed(admit, world):
    server = {"name": "my-web", "kind": "http", "url": "http://127.0.0.1:9", "status_only": True}
    world.lab.post("/tool-servers", {**server, "tools": [{"name": "search", "path": "/", "tags": []}]})
    run = world.start_run(tools=["my-web.*", "office.*"])
    for call in ("tools.my_web.search", "eval; tools.my_web.search", "tools.my_web.serch", "tools['my-web'].search"):
        logged = submitted(admit(f"await {call}({{query: 'quokka'}})", run, "Look up quokkas"))
        assert logged["reasons"][0]["code"] == "status-only" and "quokka" not in str(logged)
    assert "quokka" in submitted(admit("eval; tools.office.read({page: 'quokka'})", run))["script"]
