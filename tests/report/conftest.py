import shutil

import pytest


@pytest.fixture(scope="module")
def chromium():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("Chromium is not on the PATH; on Debian: apt-get install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """Opens a report. A script error, a dialog or a request outside its folder fails the test."""
    pages, faults = [], []

    def open_page(path, anchor="", **options):
        page = chromium.new_page(**{"viewport": {"width": 1280, "height": 800}, **options})
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on(
            "request",
            lambda request: (
                request.url.startswith((path.parent.as_uri(), "blob:")) or faults.append(request.url)
            ),
        )
        page.goto(path.as_uri() + anchor)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []
