"""The Snakefile of etd 0.1.0 imports this module first, and so learns how to upgrade."""

import sys

from etd.pipeline.workspace import UPGRADE_ADVICE

sys.exit(f"Error: {UPGRADE_ADVICE}")
