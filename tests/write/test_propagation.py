import heapq
import random

import pytest

from affectgraph import Memory
from tests.helpers import T, correct_three_times, later, values


def worked_example(memory):
    for name, domain in {
        "refactor": "coding",
        "review": "coding",
        "deploy": "ops",
        "calendar": "scheduling",
    }.items():
        memory.open_scenario(name, domain=domain, at=T)
    memory.relate("coding", "ops", 0.5)
    memory.link("refactor", "calendar", valence=-0.9, weight=0.9, at=T)
    return [memory.signal("refactor", trust=0, at=T) for _ in range(3)][-1]


def test_the_worked_example(memory):
    update = worked_example(memory)
    reach = {r.id: r.reach for r in update.reached}
    assert reach == pytest.approx({"coding": 0.7, "review": 0.49, "ops": 0.245, "deploy": 0.1715})
    assert update.reached[-1].path == ["refactor", "coding", "ops", "deploy"]
    trust = [memory.state(s, now=T).trust for s in ("refactor", "review", "deploy", "calendar")]
    trust += [memory.state(domain=d, now=T).trust for d in ("coding", "ops")]
    assert trust == pytest.approx([0.192238, 0.534925, 0.638846, 0.7, 0.472976, 0.613768], abs=1e-6)
    assert memory.state("refactor", now=later(days=7)).trust == pytest.approx(0.446119, abs=1e-6)


def dijkstra(source, domains, closed, edges, related):
    """The design's table of links, searched independently."""

    def affinity(a, b):
        return 1 if a == b else related.get((a, b)) or related.get((b, a), 0)

    links = [(s, d, 1) for s, d in domains.items()]
    links += [(d, s, 1) for s, d in domains.items() if s not in closed]
    for (a, b), weight in [
        *related.items(),
        *((k, w * affinity(domains[k[0]], domains[k[1]])) for k, w in edges.items()),
    ]:
        links += [(a, b, weight), (b, a, weight)]
    best, queue = {}, [(-1.0, source)]
    while queue:
        reach, node = heapq.heappop(queue)
        if node not in best and -reach > 0.05:
            best[node] = -reach
            for a, b, weight in links:
                if a == node:
                    heapq.heappush(queue, (reach * weight * 0.7, b))
    return {node: reach for node, reach in best.items() if node != source and node not in closed}


@pytest.mark.parametrize("seed", range(6))
def test_reach_on_a_random_graph_is_the_best_path_in_any_edge_order(new_memory, seed):
    rng = random.Random(seed)
    domains = {f"s{i}": f"d{rng.randrange(4)}" for i in range(10)}
    closed = set(rng.sample(sorted(domains)[1:], 3))
    edges = {tuple(rng.sample(sorted(domains), 2)): rng.uniform(0.5, 1) for _ in range(22)}
    related = {
        (f"d{a}", f"d{b}"): rng.uniform(0.3, 1)
        for a in range(4)
        for b in range(a)
        if rng.random() < 0.6
    }
    expected = dijkstra("s0", domains, closed, edges, related)
    for _ in range(2):
        memory = new_memory()
        for name, domain in domains.items():
            memory.open_scenario(name, domain=domain, at=T)
        for (a, b), weight in related.items():
            memory.relate(a, b, weight)
        for (a, b), weight in rng.sample(sorted(edges.items()), len(edges)):
            memory.link(a, b, valence=rng.uniform(-1, 1), weight=weight, at=T)
        for name in closed:
            memory.close_scenario(name, at=T)
        assert {r.id: r.reach for r in memory.signal("s0", trust=0, at=T).reached} == pytest.approx(
            expected
        )
        for name in sorted(domains)[1:]:
            share = 0.5 * expected.get(name, 0)
            assert memory.state(name, now=T).trust == pytest.approx(0.7 * (1 - 0.35 * share))


def test_a_level_is_cut_at_its_limit_and_says_so(memory, server):
    with Memory(memory.user, settings=server | {"affect": {"level_width": 2}}) as narrow:
        for name in "adcb":
            narrow.open_scenario(name, domain="x", at=T)
        update = narrow.signal("a", trust=0, at=T)
    assert ([r.id for r in update.reached], update.cut) == (["x", "b", "c"], True)


def test_a_stale_scenario_is_unchanged_until_taken_up_again(memory):
    memory.open_scenario("old", domain="x", at=T)
    now = later(days=2)
    memory.open_scenario("new", domain="x", at=now)
    memory.signal("new", trust=0, at=now)
    assert memory.state("old", now=now).trust == 0.7
    domain = memory.state(domain="x", now=now).trust
    assert memory.observe("carry on", scenario="old", at=now).state.trust == domain < 0.7
    assert memory.open_scenario("newest", domain="x", at=now).state.trust == domain


def test_an_injected_link_makes_its_target_feel(memory):
    for name in "ab":
        memory.open_scenario(name, domain="x", at=T)
    assert memory.link("a", "b", valence=0.8, at=T).emotions == []
    memory.link("a", "b", valence=0.8, weight=0.3, inject=True, at=T)
    target = memory.scenario("b", now=T)
    assert ([m.valence for m in target.emotions], [e.weight for e in target.edges]) == (
        [0.8],
        [0.3],
    )
    assert target.affect.trust > 0.7


def test_sweeping_any_number_of_times_gives_one_answer(memory, cypher):
    worked_example(memory)
    end = later(days=7)
    unswept = memory.state("review", now=end)
    assert memory.decay(now=later(hours=1)).swept == 7
    assert memory.decay(now=later(hours=1, minutes=30)).swept == 0
    assert memory.state("review", now=end) == unswept
    for hour in range(69, 169):
        memory.decay(now=later(hours=hour))
    assert memory.state("review", now=end) == unswept
    plain = cypher(
        "MATCH (s:Scenario {ag_user: $u, uid: 'review'}) RETURN s.trust AS t", u=memory.user
    )
    assert plain[0]["t"] == pytest.approx(unswept.trust)


def test_rebuild_reproduces_the_live_state(memory, cypher):
    worked_example(memory)
    memory.expect("deploy", by=later(hours=3), confidence=0.9, at=T)
    correct_three_times(memory, "review", later(hours=1))
    for i in range(25):
        memory.feel("calendar", valence=0.8, at=later(hours=4, minutes=i))
    memory.observe("back to it", scenario="refactor", at=later(days=3))

    def everything():
        now = later(days=4)
        return [memory.why(s.id, now=now) for s in memory.scenarios()], memory.domains(now=now)

    live = everything()
    cypher(
        "MATCH (n {ag_user: $u}) WHERE n.mood IS NOT NULL SET n.mood = [x IN n.mood | 0.0]",
        u=memory.user,
    )
    memory.rebuild()
    assert everything() == live


def test_rebuild_puts_a_late_event_in_its_place(new_memory):
    signals = [(1, 0.0), (30, 1.0), (20, 0.2)]
    results = []
    for order in (signals, sorted(signals)):
        memory = new_memory()
        memory.open_scenario("s", at=T)
        for hours, target in order:
            memory.signal("s", satisfaction=target, at=later(hours=hours))
        memory.rebuild()
        results.append(values(memory.state("s", now=later(hours=31))))
    assert results[0] == pytest.approx(results[1])
