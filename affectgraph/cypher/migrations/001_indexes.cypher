// Format 1: the indexes. Uniqueness constraints come from graph/codec.py. No parameters.
CYPHER 25
CREATE INDEX ag_scenario_recent IF NOT EXISTS FOR (n:Scenario) ON (n.ag_user, n.last_at);
CYPHER 25
CREATE INDEX ag_scenario_open IF NOT EXISTS FOR (n:Scenario) ON (n.ag_open_in, n.last_at);
CYPHER 25
CREATE INDEX ag_scenario_temporary IF NOT EXISTS FOR (n:Scenario) ON (n.ag_temporary);

CYPHER 25
CREATE INDEX ag_scenario_session IF NOT EXISTS FOR (n:Scenario) ON (n.ag_session);

CYPHER 25
CREATE INDEX ag_segment_time IF NOT EXISTS FOR (n:Segment) ON (n.ag_user, n.ended_at);
CYPHER 25
CREATE INDEX ag_stub_time IF NOT EXISTS FOR (n:Stub) ON (n.ag_user, n.ended_at);
CYPHER 25
CREATE INDEX ag_emotion_strength IF NOT EXISTS FOR (n:Emotion) ON (n.ag_label, n.strength);
CYPHER 25
CREATE INDEX ag_expectation_due IF NOT EXISTS FOR (n:Expectation) ON (n.ag_user, n.due);
CYPHER 25
CREATE INDEX ag_signal_time IF NOT EXISTS FOR (n:Signal) ON (n.ag_user, n.at);
CYPHER 25
CREATE FULLTEXT INDEX ag_segment_terms IF NOT EXISTS
FOR (n:Segment) ON EACH [n.ag_owner, n.ag_terms]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}};
CYPHER 25
CREATE FULLTEXT INDEX ag_stub_terms IF NOT EXISTS
FOR (n:Stub) ON EACH [n.ag_owner, n.ag_terms]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}};
