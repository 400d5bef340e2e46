def test_a_body_of_millions_of_values_is_refused_unparsed(me):
    refused = me.request("POST", "/documents", content=b"[" + b"[]," * 5_000_000 + b"[]]")
    assert (refused.status_code, refused.json()["code"]) == (413, "request_too_many_values")


def test_the_longest_document_may_be_all_commas(me):
    assert me.request("POST", "/documents", json={"title": "Commas", "markdown": "," * 2_000_000}).is_success
