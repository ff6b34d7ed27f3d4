// What belongs to no scenario: events about domains, and markers of what was forgotten. No
// parameters.
CYPHER 25
RETURN
  COLLECT {
    MATCH (e:Event) WHERE e.ag_key STARTS WITH $owner AND e.scenario_id IS NULL
    RETURN properties(e) ORDER BY e.at, e.uid
  } AS events,
  COLLECT {
    MATCH (f:Forgotten) WHERE f.ag_key STARTS WITH $owner
    RETURN substring(f.ag_key, size($owner)) ORDER BY f.ag_key
  } AS forgotten
