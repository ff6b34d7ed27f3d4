// The log entries of scenarios other than $id that touched $node.
CYPHER 25
MATCH (l:Signal) WHERE l.ag_key STARTS WITH $owner AND $node IN l.nodes AND l.scenario_id <> $id
RETURN properties(l) AS entry
