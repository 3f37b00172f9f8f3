from .commands.shell import main

raise SystemExit(main())
