import sys

from gpuboruta.cli import main

sys.exit(main())
