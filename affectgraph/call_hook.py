"""The script that a client runs around each tool call, as `python -I -S call_hook.py PACKAGES ...`.

Those flags save a third of its time. It is told the folder of installed packages in their place.
"""

import os
import sys

if __name__ == "__main__":
    sys.path += [os.path.dirname(os.path.dirname(os.path.abspath(__file__))), sys.argv[1]]
    from affectgraph.agents.thin.calls import main

    main(dict(zip(sys.argv[2::2], sys.argv[3::2], strict=False)))
