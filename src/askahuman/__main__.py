import sys

from askahuman.cli import main

sys.exit(main())
