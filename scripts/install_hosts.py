"""Install the hosts that the end-to-end tests run, from npm.

python scripts/install_hosts.py DIR [HOST ...]
HARDWON_TEST_HOSTS=DIR pytest tests/e2e
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

PACKAGES = {
    "claude-code": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.3",
    "copilot": "@github/copilot@1.0.102",
    "gemini": "@google/gemini-cli@0.72.0",
    "opencode": "opencode-ai@1.19.5",
}


def main() -> int:
    parser = argparse.ArgumentParser(description="Install the hosts that the end-to-end tests run.")
    parser.add_argument("folder", type=Path, help="a scratch folder outside the repository")
    parser.add_argument("hosts", nargs="*", help=f"default: {', '.join(PACKAGES)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.hosts) - set(PACKAGES):
        parser.error(f"unknown host: {', '.join(sorted(unknown))}")
    npm = shutil.which("npm")
    if npm is None:
        parser.error("npm is not on PATH. Install Node.js 20 or later.")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    options = ["--prefix", str(arguments.folder), "--no-package-lock", "--no-audit", "--no-fund"]
    packages = [PACKAGES[host] for host in arguments.hosts or PACKAGES]
    return subprocess.run([npm, "install", "--save-exact", *options, *packages], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
