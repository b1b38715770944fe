import json

from taxonomy.definitions import parse_taxonomy, starter_taxonomy
from taxonomy.documents import dump_yaml, load_yaml
from tests.fuzzing.targets import of_text, target


@target
def taxonomies():
    document = starter_taxonomy().document
    one_type = {**document, "event_types": document["event_types"][:1]}
    seeds = [dump_yaml(one_type).encode(), json.dumps(one_type).encode()]
    return seeds, of_text(lambda text: parse_taxonomy(load_yaml(text)))
