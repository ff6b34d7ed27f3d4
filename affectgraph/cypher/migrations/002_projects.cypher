// Format 2: indexes of projects and of deadlines. Older events are completed when they are next
// derived. No parameters.
CYPHER 25
CREATE INDEX ag_scenario_project IF NOT EXISTS FOR (n:Scenario) ON (n.ag_user, n.project);
CYPHER 25
CREATE INDEX ag_expectation_by IF NOT EXISTS FOR (n:Expectation) ON (n.ag_user, n.by);
