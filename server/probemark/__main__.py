"""`python -m probemark`."""

from probemark.cli.main import main

raise SystemExit(main())
