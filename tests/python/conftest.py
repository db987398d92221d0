"""Runs a test that takes `mode` in both."""

import pytest


@pytest.fixture(params=["timed", "fast"])
def mode(request):
    return request.param
