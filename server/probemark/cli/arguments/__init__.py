"""Each feature's commands and flags. Nothing here imports more than argparse, so that `--help` is instant."""
