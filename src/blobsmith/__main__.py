from blobsmith.cli import main

raise SystemExit(main())
