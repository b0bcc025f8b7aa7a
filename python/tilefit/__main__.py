"""`python -m tilefit`."""

from tilefit._command import main

main()
