"""`python -m gpucampaign` is `gpucampaign-analyze`."""

import sys

from .cli import main

sys.exit(main())
