"""The names inside a saved run, and how large its parts may be."""

MANIFEST = "manifest.json"
RECEIPTS = "receipts"
HTML_REPORT = "report.html"
JUNIT_REPORT = "junit.xml"
CASES_REPORT = "cases.html"
"""The page of cases, where report.html is a command's own."""
REPORTS = (HTML_REPORT, CASES_REPORT, JUNIT_REPORT)
CONCLUSIONS = {
    "compare": "comparison.json",
    "bisect": "bisection.json",
    "check": "check.json",
    "audit": "audit.json",
    "migrate": "migration.json",
    "explore": "explore.json",
}
"""By kind of run: what its command made of the receipts. A plain `run` has none."""
EVIDENCE_FOLDERS = (f"{RECEIPTS}/", "locks/", "sources/")

MIB = 2**20
MAX_FILE_BYTES = 64 * MIB
MAX_MANIFEST_BYTES = 128 * MIB
MAX_ARCHIVE_BYTES = 4096 * MIB
MAX_ARCHIVE_FILES = 250_000
# A value may nest 60 deep, and its encoding takes up to three levels of JSON for each.
MAX_NESTING = 200


def stays_inside(relative: str) -> bool:
    """Whether a name that came from a manifest or a zip can only mean a file below the run."""
    if "\\" in relative or "\0" in relative or relative[1:3] == ":/":
        return False
    return all(part not in ("", ".", "..") for part in relative.split("/"))
