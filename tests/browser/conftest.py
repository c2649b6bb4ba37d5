import pytest

from browser import Browser


@pytest.fixture(scope="package")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    """The test fails if the page throws, or tries what its content security policy forbids."""
    yield chromium
    errors = chromium.errors()
    chromium.reset()
    assert not errors


@pytest.fixture
def page(cluster, browser):
    return browser.sign_in(cluster)
