// Format 3: an index of the scenarios whose tool calls teach something. Each user's memory converts
// itself when it is next used: see write/upgrade.py. No parameters.
CYPHER 25
CREATE INDEX ag_scenario_teaching IF NOT EXISTS FOR (n:Scenario) ON (n.ag_teaching);
