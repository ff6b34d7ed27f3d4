"""Lets `python -m affectgraph` run the command line."""

from affectgraph.cli import main

main()
