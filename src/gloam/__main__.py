from gloam.cli import main

raise SystemExit(main())
