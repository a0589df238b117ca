"""Makes docs/report.png from the fixtures, with scripted answers. It needs the `test` extra, and Chromium on PATH."""

import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import hardwon

ROOT = Path(__file__).resolve().parents[1]
WIDTH = 1180
MARGIN = 20


def main() -> None:
    sys.path.append(str(ROOT / "tests"))
    from support import browser, shop_story

    if not browser.executable():
        sys.exit("Install Chromium, or put it on the PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        (project := Path(scratch, "shop")).mkdir()
        # Your own rule files and settings play no part.
        environment = {"PATH": os.environ["PATH"], "HOME": scratch, "USERPROFILE": scratch}
        with (
            patch.dict(os.environ, environment, clear=True),
            hardwon.Memory.open(Path(scratch, "memory"), project=project) as memory,
        ):
            shop_story.live(memory, ROOT / "fixtures")
            report = memory.reflection.page()
        with browser.chromium() as chromium:
            page = chromium.new_page(viewport={"width": WIDTH, "height": 800}, device_scale_factor=1.5)
            page.goto(report.as_uri())
            below = page.locator("#procedures").bounding_box()
            clip = {"x": 0, "y": 0, "width": WIDTH, "height": below["y"] + below["height"] + MARGIN}
            page.screenshot(path=ROOT / "docs" / "report.png", full_page=True, clip=clip)


if __name__ == "__main__":
    main()
