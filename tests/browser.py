"""Pages in headless Chromium. Any test can take the `open_page` fixture.

`page = open_page(path)` is a Playwright page with two more attributes: `page.errors`, from the console and uncaught,
and `page.fetched`, every address that it asked for. The fixture fails its test unless both end up empty.
"""

import shutil

import pytest

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def watched_page(chromium, path, **options):
    """`options` are those of Playwright's `new_page`, such as `viewport`."""
    page, address = chromium.new_page(offline=True, **options), path.absolute().as_uri()
    page.errors, page.fetched = [], []

    def note_request(request):
        if request.url != address and not request.url.startswith(("data:", "blob:")):
            page.fetched.append(request.url)

    page.on("request", note_request)
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("dialog", lambda dialog: (page.errors.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    page.goto(address)
    return page


@pytest.fixture
def open_page():
    """One browser for each test: Playwright holds an event loop, which would break later tests that start their own."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("there is no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        chromium, pages = playwright.chromium.launch(executable_path=program, args=_QUIET), []

        def open_page(path, **options):
            pages.append(watched_page(chromium, path, **options))
            return pages[-1]

        yield open_page
        chromium.close()
    assert [problem for page in pages for problem in page.errors + page.fetched] == []
