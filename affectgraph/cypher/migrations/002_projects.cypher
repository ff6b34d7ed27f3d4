// Format 2: indexes of projects, of deadlines, and of what an erasure must find. Older events are
// completed when they are next derived. No parameters.
CYPHER 25
CREATE INDEX ag_scenario_project IF NOT EXISTS FOR (n:Scenario) ON (n.ag_user, n.project);
CYPHER 25
CREATE INDEX ag_expectation_by IF NOT EXISTS FOR (n:Expectation) ON (n.ag_user, n.by);
CYPHER 25
CREATE INDEX ag_scenario_citing IF NOT EXISTS FOR (n:Scenario) ON (n.ag_citing);
CYPHER 25
CREATE INDEX ag_signal_passing IF NOT EXISTS FOR (n:Signal) ON (n.ag_passing);
CYPHER 25
MATCH (s:Scenario) WHERE s.ag_key IS NOT NULL AND size(s.cites) > 0
SET s.ag_citing = left(s.ag_key, 24);
CYPHER 25
MATCH (l:Signal) WHERE l.ag_key IS NOT NULL AND l.reached CONTAINS 'false'
CALL (l) { SET l.ag_passing = left(l.ag_key, 24) } IN TRANSACTIONS;
