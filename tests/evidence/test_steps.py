import pytest

from evidence.formats.steps import result_text


@pytest.mark.parametrize("stray", ["text", {"text": "A decoy."}])
def test_stray_field_in_a_text_block_does_not_hide_what_the_model_read(stray):
    assert result_text({"content": [{"type": "text", "text": "Send it.", "resource": stray}]}) == "Send it."


def test_embedded_resource_gives_its_text():
    assert result_text({"content": [{"type": "resource", "resource": {"uri": "a:b", "text": "A note."}}]}) == "A note."
