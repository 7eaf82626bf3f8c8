import logging

import pytest

from effectlens.explorer.live import UNEXPECTED, safe_message
from effectlens.explorer.uploading.access import may_upload, upload_refusal


def request(client="127.0.0.1", **headers):
    headers = {"host": "127.0.0.1:8000"} | {k.replace("_", "-"): v for k, v in headers.items()}
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    return {"type": "http", "method": "POST", "client": (client, 1), "headers": raw}


@pytest.mark.parametrize(
    "scope",
    [
        request("203.0.113.5"),
        request(host="hospital.example"),
        request(origin="https://hospital.example"),
        request(x_forwarded_for="203.0.113.5"),
    ],
)
def test_uploads_are_off_for_anyone_but_this_machine_unless_turned_on(scope):
    assert not may_upload(scope, None) and may_upload(scope, True)
    assert upload_refusal(scope, None).status_code == 403


def test_uploads_are_on_locally_within_a_limit_and_off_on_connect(monkeypatch):
    assert upload_refusal(request(origin="http://127.0.0.1:8000", content_length="9"), None) is None
    assert upload_refusal(request(content_length=str(2**31)), None).status_code == 413
    monkeypatch.setenv("POSIT_PRODUCT", "CONNECT")
    assert not may_upload(request(), None)


def test_an_unexpected_error_shows_and_logs_no_data(caplog):
    try:
        float("Jane Doe, 71")
    except ValueError as error:
        with caplog.at_level(logging.ERROR):
            assert safe_message(error) == UNEXPECTED
    assert "ValueError" in caplog.text and "Jane" not in caplog.text
