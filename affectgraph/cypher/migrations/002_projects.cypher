// Format 2: an index of projects. Older events are completed when they are next derived. No parameters.
CYPHER 25
CREATE INDEX ag_scenario_project IF NOT EXISTS FOR (n:Scenario) ON (n.ag_user, n.project);
