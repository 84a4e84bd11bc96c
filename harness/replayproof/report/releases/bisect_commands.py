"""For a regression in a comparison, the `bisect` that finds its release."""

from packaging.version import Version

from replayproof.model.comparison import CheckChange, ReleaseComparison
from replayproof.model.receipt import Receipt
from replayproof.report.run_links import Command, RunLinks, is_path, store_options


def bisect_command(
    comparison: ReleaseComparison, change: CheckChange, receipt: Receipt, links: RunLinks
) -> Command | None:
    """`None` where no one release is at fault, or for a check of an app, which `bisect` does not take."""
    moved, story = [one for one in comparison.packages if one.old and one.new], receipt.about.story
    if change.relation != "worse" or change.direction != "same-release" or not moved or not story:
        return None
    manifest, package = links.run.manifest, moved[0]  # LangGraph's own come first.
    first, last = sorted((str(package.old), str(package.new)), key=Version)
    # A user's story is not in the catalogue, so it goes by the path that they gave.
    paths = [each for each in manifest.selectors if is_path(each)]
    otherwise = paths[0] if paths and paths == manifest.selectors else change.scenario
    subject = next((each for each in paths if each.endswith(story)), otherwise)
    store = next((each.factory for each in manifest.stores if each.name == change.store), None)
    words = ["replayproof", "bisect", subject, "--from", first, "--to", last]
    if package.name != "langgraph":
        lock = next(each.lock for each in manifest.environments if each.name == receipt.run.environments[0])
        words += ["--package", package.name, "--env", links.path(lock)]
    return [*words, *store_options([store or change.store])]
