"""A MkDocs hook that lays the site out like the repository, so that the same links work in both."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[2]

_LOCAL_LINK = re.compile(r"\]\((?!\w+:)([^)#]+)")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """The theme's files, the README, the changelog, `docs/`, and whatever those pages link to."""
    of_theme = [file for file in files if file.src_dir != config.docs_dir]
    waiting = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "docs/site/iframe-worker.js"]
    waiting += ROOT.glob("docs/*.md")
    waiting += ROOT.glob("src/oculi/weights/*/card.md")
    found = set()
    while waiting:
        path = waiting.pop().resolve()
        if path.is_file() and path not in found:
            found.add(path)
            if path.suffix == ".md":
                links = _LOCAL_LINK.findall(path.read_text(encoding="utf-8"))
                waiting += [path.parent / link for link in links]
    own = [
        File(
            path.relative_to(ROOT).as_posix(), str(ROOT), config.site_dir, use_directory_urls=False
        )
        for path in sorted(found)
    ]
    return Files(of_theme + own)
