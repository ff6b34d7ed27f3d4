// The events that belong to no scenario, in time order. No parameters.
CYPHER 25
MATCH (e:Event) WHERE e.ag_key STARTS WITH $owner AND e.scenario_id IS NULL
RETURN properties(e) AS event ORDER BY e.at, e.position, e.uid
