"""`python -m gitmem`, which hooks use because PATH may lack `git-loci`."""

from gitmem.cli.main import main

main()
