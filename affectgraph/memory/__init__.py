"""Memory, the one public entry point. Its calls check their arguments and delegate."""

from affectgraph.memory.beliefs import Believing
from affectgraph.memory.inputs import Inputs
from affectgraph.memory.life_cycle import LifeCycle
from affectgraph.memory.runtime import Runtime
from affectgraph.memory.storage import Storage


class Memory(Inputs, LifeCycle, Believing, Runtime, Storage):
    """One user's memory. Safe across threads.

    It starts or joins the local Neo4j on entering `with`, or else at the first call. `at` and
    `now` default to the clock. `settings` outrank variables and files.
    """
