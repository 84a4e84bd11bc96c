"""Take the README's picture of a report's first screen: `python docs/take_report_picture.py RUN`."""

import shutil
import tempfile
from pathlib import Path

import click
from playwright.sync_api import sync_playwright

from replayproof.receipts import open_run
from replayproof.report import write_reports

WIDTH = 1280


@click.command()
@click.argument("run", type=click.Path(exists=True, path_type=Path))
@click.argument("picture", type=click.Path(path_type=Path), default=Path(__file__).with_name("report.png"))
def main(run: Path, picture: Path) -> None:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        raise click.ClickException("Chromium is not on the PATH. On Debian: apt-get install chromium")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        report = write_reports(open_run(run), Path(scratch))
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        page.goto(report.as_uri())
        # The command below the table has this machine's path.
        height = page.locator("#survival").evaluate("it => it.getBoundingClientRect().bottom + 4")
        page.screenshot(path=picture, full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})
        browser.close()


if __name__ == "__main__":
    main()
